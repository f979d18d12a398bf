# frozen_string_literal: true

require_relative "support"
require_relative "doubling_job"
require "sidekiq/api"

Sidekiq.redis = { url: URL }

# Runs the real sidekiq program.
class SidekiqTest < ServerTest
  THREADS = 2

  def setup
    super
    program = Gem.bin_path("sidekiq", "sidekiq")
    @worker = spawn({ "REDIS_URL" => URL }, RbConfig.ruby, program, "-r", "./doubling_job.rb", "-c", THREADS.to_s)
  end

  def teardown
    Process.kill("KILL", @worker)
    Process.wait(@worker)
  end

  def test_a_job_wakes_a_thread
    (1..5).each do |number|
      await_blocked("brpop", THREADS)
      DoublingJob.perform_async(number)
      assert_equal ["results", (number * 2).to_s], Timeout.timeout(PATIENCE) { redis.blpop("results", timeout: 0) }
    end
    Timeout.timeout(PATIENCE) { sleep 0.005 until Sidekiq::ProcessSet.new.any? }
    assert_equal [THREADS], Sidekiq::ProcessSet.new.map { |process| process["concurrency"] }
    assert_equal 0, Sidekiq::Stats.new.retry_size
    # Sidekiq only logs a command that fails in the background.
    assert_equal "0", redis.info("stats")["total_error_replies"]
  end
end
