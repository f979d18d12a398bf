# frozen_string_literal: true

require "sidekiq"
require "sidekiq/fetch"

Redis.silence_deprecations = true

# Sidekiq pops again every two seconds, and has no setting for that. This way only the server can wake it.
Sidekiq::BasicFetch.send(:remove_const, :TIMEOUT)
Sidekiq::BasicFetch::TIMEOUT = 3600

# The job that sidekiq_test.rb sends, and its worker runs.
class DoublingJob
  include Sidekiq::Worker

  # @param number [Integer]
  # @return [void]
  def perform(number)
    Sidekiq.redis { |redis| redis.rpush("results", number * 2) }
  end
end
