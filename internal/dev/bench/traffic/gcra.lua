-- A limiter as libraries write it for a Redis without CL.THROTTLE. Times are in microseconds.
-- ARGV: the burst, and the requests allowed in a period of so many seconds.
-- Returns: limited, remaining, milliseconds until a retry, milliseconds until full.
local burst, count, period = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local interval = period * 1000000 / count

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local full_at = tonumber(redis.call('GET', KEYS[1]) or now)

local debt = math.max(full_at - now, 0) + interval
local room = burst * interval - debt
if room < 0 then
  return {1, 0, math.ceil(-room / 1000), math.ceil((debt - interval) / 1000)}
end

local lifetime = math.ceil(debt / 1000)
redis.call('SET', KEYS[1], now + debt, 'PX', lifetime)
return {0, math.floor(room / interval), -1, lifetime}
