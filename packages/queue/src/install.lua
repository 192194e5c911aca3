--[[
  Replaces a run's frontier, unless it was written since the caller read its token.

  KEYS[1]  The run's hash, as retire.lua describes it
  ARGV[1]  The token that the caller read, or "" if there was no hash
  ARGV[2]  The fields, as a JSON list of [name, value]
  ARGV[3]  How long the hash may live, in milliseconds

  Returns 1 if it was replaced, else 0.
]]
local run = KEYS[1]
if (redis.call("HGET", run, "token") or "") ~= ARGV[1] then return 0 end

redis.call("DEL", run)
for _, field in ipairs(cjson.decode(ARGV[2])) do redis.call("HSET", run, field[1], field[2]) end
redis.call("PEXPIRE", run, ARGV[3])
return 1
