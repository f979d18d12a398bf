-- Each idiom is a script of its own, long enough that the way of its request does not count.
-- It returns the same every time, and no # ? or ~, which have a meaning in a reply's pattern.

-- idiom: next
local t, sum = {}, 0
for i = 1, 20000 do t['key' .. i] = i end
while true do
  local key, value = next(t)
  if not key then return sum end
  sum = sum + value
  t[key] = nil
end

-- idiom: pairs
local t, list, sum = {}, {}, 0
for i = 1, 1000 do t['key' .. i], list[i] = i, i end
for _ = 1, 50 do
  for _, value in pairs(t) do sum = sum + value end
  for i, value in ipairs(list) do sum = sum + i * value end
end
return sum

-- idiom: keys
local names, counts, sum = {}, {}, 0
for i = 1, 100 do
  names[i] = 'limits:{tenant-1234}:user:' .. i .. ':requests'
  counts[names[i]] = i
end
for _ = 1, 1000 do
  for i = 1, 100 do sum = sum + counts[names[i]] end
end
return sum

-- idiom: coroutines
local sum = 0
for i = 1, 20000 do
  local co = coroutine.create(function(n) return n + coroutine.yield(n) end)
  local _, first = coroutine.resume(co, i)
  local _, second = coroutine.resume(co, 1)
  sum = sum + first + second
end
return sum

-- idiom: yield
local sum = 0
for n in coroutine.wrap(function() for i = 1, 50000 do coroutine.yield(i) end end) do
  sum = sum + n
end
return sum

-- idiom: append
local text = ''
for i = 1, 3000 do text = text .. 'item' .. i .. ',' end
return redis.sha1hex(text)

-- idiom: concat
local parts = {}
for i = 1, 20000 do parts[#parts + 1] = 'item' .. i end
return redis.sha1hex(table.concat(parts, ','))

-- idiom: format
local length, line = 0
for i = 1, 10000 do
  line = string.format('%s:%d:%05d:%.2f:%x', 'user', i, i, i / 7, i)
  length = length + #line
end
return {length, line}

-- idiom: substrings
local text, sum = string.rep('The quick brown fox. ', 1000), 0
for i = 1, #text - 3 do
  sum = sum + text:sub(i, i + 3):upper():byte(2) + #string.char(text:byte(i))
end
return sum

-- idiom: sort
local t, x = {}, 1
for i = 1, 10000 do
  x = x * 16807 % 2147483647
  t[i] = x
end
table.sort(t)
return {t[1], t[5000], t[10000]}

-- idiom: sort-strings
local t, x = {}, 1
for i = 1, 10000 do
  x = x * 16807 % 2147483647
  t[i] = 'user:' .. x
end
table.sort(t)
return {t[1], t[5000], t[10000]}

-- idiom: sort-by
local t, x = {}, 1
for i = 1, 10000 do
  x = x * 16807 % 2147483647
  t[i] = {id = i, score = x}
end
table.sort(t, function(a, b) return a.score > b.score end)
return {t[1].id, t[5000].id, t[10000].id}

-- idiom: find
local line, sum = 'GET /api/v1/users/12345/orders HTTP/1.1', 0
for _ = 1, 20000 do
  sum = sum + line:find('/orders', 1, true) + line:find('%d%d+')
end
return sum

-- idiom: match
local sum = 0
for _ = 1, 20000 do
  local kind, id, rest = string.match('user:12345:requests', '^(%a+):(%d+):(.*)$')
  sum = sum + #kind + #id + #rest
end
return sum

-- idiom: gmatch
local text, sum = string.rep('limit=100,window=60,name=login,', 5000), 0
for name, value in text:gmatch('(%w+)=([^,]+)') do sum = sum + #name + #value end
return sum

-- idiom: gsub
local text = string.rep('Hello  $name, you have $count   tries. ', 2000)
text = text:gsub('%s+', ' ')
text = text:gsub('%$(%w+)', {name = 'Ada', count = 3})
text = text:gsub('%a+', function(word) return word:lower() end)
return redis.sha1hex(text)

-- idiom: closures
local function counter(count)
  return function(step)
    count = count + step
    return count
  end
end
local sum = 0
for i = 1, 30000 do
  local add = counter(i)
  sum = sum + add(1) + add(2)
end
return sum

-- idiom: varargs
local function total(...)
  local sum = 0
  for i = 1, select('#', ...) do sum = sum + select(i, ...) end
  return sum
end
local function forward(...) return total(unpack({...})) end
local sum = 0
for i = 1, 10000 do sum = sum + forward(i, 2, 3, 4, 5) end
return sum

-- idiom: pcall
local function double(n) return 2 * n end
local sum = 0
for i = 1, 50000 do
  local ok, value = pcall(double, i)
  if ok then sum = sum + value end
end
return sum

-- idiom: pcall-error
local function refuse() error('refused') end
local function index(t) return t.field end
local failures = 0
for _ = 1, 5000 do
  if not pcall(refuse) then failures = failures + 1 end
  if not pcall(index, nil) then failures = failures + 1 end
end
return failures

-- idiom: stack
local t, sum = {}, 0
for i = 1, 30000 do table.insert(t, i) end
while #t > 0 do sum = sum + table.remove(t) end
return sum

-- idiom: queue
local t, sum = {}, 0
for i = 1, 1000 do table.insert(t, 1, i) end
while #t > 0 do sum = sum + #t * table.remove(t, 1) end
return sum

-- idiom: window
local t, first = {}, 1
for i = 1, 100000 do
  t[i] = i
  if i - first >= 100 then t[first], first = nil, first + 1 end
end
return first

-- idiom: recursion
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end
return fibonacci(24)

-- idiom: arithmetic
local sum = 0
for i = 1, 200000 do
  if i % 3 == 0 then sum = sum + i * 2 else sum = sum - i / 4 end
end
return sum

-- idiom: math
local sum = 0
for i = 1, 30000 do
  sum = sum + math.floor(i / 3) + math.max(i, 100) + math.ceil(math.sqrt(i)) + bit.band(i, 255)
end
return sum

-- idiom: methods
local Account = {}
Account.__index = Account
function Account.new(balance) return setmetatable({balance = balance}, Account) end
function Account:deposit(amount) self.balance = self.balance + amount end
function Account.__add(a, b) return Account.new(a.balance + b.balance) end
local total = Account.new(0)
for i = 1, 15000 do
  local account = Account.new(i)
  account:deposit(5)
  total = total + account
end
return total.balance

-- idiom: tostring
local sum = 0
for i = 1, 10000 do sum = sum + tonumber(tostring(i)) + tonumber(tostring(i / 8)) end
return sum

-- idiom: cjson
local state = {name = 'login', count = 0, rate = 0.25, open = true, times = {1790000000001, 1790000000002, 1790000000003}}
for _ = 1, 2000 do
  state = cjson.decode(cjson.encode(state))
  state.count = state.count + 1
end
return {state.name, state.count, state.times}

-- idiom: cmsgpack
local state = {name = 'login', count = 0, rate = 0.25, open = true, times = {1790000000001, 1790000000002, 1790000000003}}
for _ = 1, 2000 do
  state = cmsgpack.unpack(cmsgpack.pack(state))
  state.count = state.count + 1
end
return {state.name, state.count, state.times}

-- idiom: calls
local sum = 0
for i = 1, 5000 do
  redis.call('HSET', KEYS[1], 'field' .. i, i)
  sum = sum + redis.call('HGET', KEYS[1], 'field' .. i)
end
redis.call('DEL', KEYS[1])
return sum

-- idiom: reply
local rows = {}
for i = 1, 10000 do rows[i] = {i, 'member', i % 7} end
return rows
