# frozen_string_literal: true

require_relative "support"

class RedisRbTest < ServerTest
  LIMIT = 10
  WINDOW_SECONDS = 60

  def test_throttle
    assert_equal LIMIT, granted("a"), "at first"
    assert_equal LIMIT, granted("b"), "on another key"
    redis.call("CL.CLOCK", "ADVANCE", 1000)
    assert_equal 0, granted("a"), "a moment later"
    redis.call("CL.CLOCK", "ADVANCE", WINDOW_SECONDS * 1000)
    assert_equal LIMIT, granted("a"), "a window later"
  end

  def test_bloom_filter
    assert_equal "OK", redis.call("BF.RESERVE", "seen", 0.001, 1000)
    replies = redis.multi do |transaction|
      transaction.call("BF.MADD", "seen", "a", "b", "a")
      transaction.call("BF.MEXISTS", "seen", "a", "c")
    end
    assert_equal [[1, 1, 0], [1, 0]], replies
    error = assert_raises(Redis::CommandError) { redis.call("BF.RESERVE", "seen", 0.001, 1000) }
    assert_equal "ERR item exists", error.message
  end

  def test_waiters_are_woken_in_turn
    waiters = (1..3).map do |count|
      waiter = Thread.new { connect.blpop("turns", timeout: 0) }
      await_blocked("blpop", count)
      waiter
    end
    redis.rpush("turns", %w[first second third])
    assert_equal %w[first second third], Timeout.timeout(PATIENCE) { waiters.map { |waiter| waiter.value.last } }
  end

  private

  # Has several clients compete for far more permits than there are.
  # @param key [String]
  # @return [Integer] how many were granted
  def granted(key)
    rivals = Array.new(4) do
      Thread.new(connect) do |client|
        LIMIT.times.count { client.call("CL.THROTTLE", key, LIMIT - 1, LIMIT, WINDOW_SECONDS).first.zero? }
      end
    end
    rivals.sum(&:value)
  end
end
