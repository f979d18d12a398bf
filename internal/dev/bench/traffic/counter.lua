-- A fixed window: a counter with an expiry.
-- ARGV: the limit, and the window in seconds.
-- Returns: allowed, remaining, seconds until a retry.
local limit = tonumber(ARGV[1])

local count = redis.call('INCR', KEYS[1])
if count == 1 then
  redis.call('EXPIRE', KEYS[1], ARGV[2])
end

if count > limit then
  return {0, 0, redis.call('TTL', KEYS[1])}
end
return {1, limit - count, 0}
