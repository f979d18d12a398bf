# frozen_string_literal: true

# What the tests share. languages_test.go starts a server with a frozen clock and passes its URL.
require "minitest/autorun"
require "redis"
require "timeout"

URL = ARGV.shift or abort "run this through `go test`, which starts the server"

# A test on an empty server.
class ServerTest < Minitest::Test
  # Bounds the wait, in seconds, for something that the server should send at once.
  PATIENCE = 20

  # @return [void]
  def setup
    redis.flushall
  end

  private

  # @return [Redis] a new connection
  def connect = Redis.new(url: URL, reconnect_attempts: 0)

  # @return [Redis] the test's own connection
  def redis = @redis ||= connect

  # Waits until so many clients are blocked in a command.
  # @param command [String]
  # @param count [Integer]
  # @return [void]
  def await_blocked(command, count)
    Timeout.timeout(PATIENCE) do
      sleep 0.005 until redis.client(:list).count { |client| client["flags"] == "b" && client["cmd"] == command } == count
    end
  end
end
