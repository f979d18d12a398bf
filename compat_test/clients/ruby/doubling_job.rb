# frozen_string_literal: true

require "sidekiq"

Redis.silence_deprecations = true

# The job that sidekiq_test.rb sends, and its worker runs.
class DoublingJob
  include Sidekiq::Worker

  # @param number [Integer]
  # @return [void]
  def perform(number)
    Sidekiq.redis { |redis| redis.rpush("results", number * 2) }
  end
end
