-- A token bucket whose state is JSON in a string.
-- ARGV: the capacity, tokens a second, and the cost.
-- Returns: allowed, remaining.
local capacity = tonumber(ARGV[1])
local rate = tonumber(ARGV[2])
local cost = tonumber(ARGV[3])

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = redis.call('GET', KEYS[1])
local state = stored and cjson.decode(stored) or {tokens = capacity, updated = now, granted = 0}

state.tokens = math.min(capacity, state.tokens + (now - state.updated) / 1000 * rate)
state.updated = now
if state.tokens < cost then
  return {0, 0}
end

state.tokens = state.tokens - cost
state.granted = state.granted + cost
redis.call('SET', KEYS[1], cjson.encode(state), 'EX', math.ceil(capacity / rate))
return {1, math.floor(state.tokens)}
