-- Renders the results of a call as one line of ASCII, the same way here and on Redis.
local function describe(value)
  local kind = type(value)
  if kind == "string" then
    return '"' .. value:gsub("[%c\127-\255]", function(c) return ("\\%03d"):format(c:byte()) end) .. '"'
  elseif kind == "number" then
    return ("%.17g"):format(value)
  elseif kind == "boolean" then
    return value and "true" or "false"
  elseif kind == "table" then
    local fields = {}
    for k, v in pairs(value) do
      fields[#fields + 1] = describe(k) .. "=" .. describe(v)
    end
    table.sort(fields)
    return "{" .. table.concat(fields, " ") .. "}"
  end
  return kind
end

local function describeCall(ok, ...)
  local parts, results = {ok and "ok" or "error"}, {...}
  for i = 1, select("#", ...) do
    parts[i + 1] = describe(results[i])
  end
  return table.concat(parts, " ")
end

return describeCall(pcall(subject))
