--[=[
  Takes a finished task off a run's frontier and fires the joins that this frees. It is `retire` of the core package,
  with a count of the live tasks that have a path to each join in place of a search among them.

  KEYS[1]  The run's hash:
             token         changes with every write
             live          the number of live tasks
             joins         { blockers: [count by rank], held: { rank: number of arrivals } }
             j:<rank>      a join that holds arrivals: { node, reaches }
             t:<task>      "" while the task is live, then the answer that retired it
             a:<rank>:<n>  an arrival: [position, depth, task, implied]
             v:<node>      the visits to a node
  ARGV[1]  The task's id
  ARGV[2]  A fresh token
  ARGV[3]  { successors: [[task, node]], arrivals: [[rank, join, arrival]], blockers: [[rank, change]], maxVisits },
           where join and arrival are JSON text, which is parsed only when the join fires

  Returns nil for a task that the hash does not know, and then changes nothing. Otherwise JSON, the same at every call:
  { fired: [task] }, { leaves: [id] } at the end of the run, or { overrun: node } past the loop guard.
]=]
local run, taskField = KEYS[1], "t:" .. ARGV[1]
local stored = redis.call("HMGET", run, taskField, "joins")
if stored[1] ~= "" then return stored[1] end

local handoff, joins = cjson.decode(ARGV[3]), cjson.decode(stored[2])
local blockers, held = joins.blockers, joins.held
local fired, leaves, overrun = {}, nil, nil

local function open(task, node)
  redis.call("HSET", run, "t:" .. task, "")
  if redis.call("HINCRBY", run, "v:" .. node, 1) > handoff.maxVisits then overrun = overrun or node end
end

-- Ids are compared byte by byte, because `<` on strings follows the server's locale.
local function arrivesBefore(a, b)
  if a[1] ~= b[1] then return a[1] < b[1] end
  if a[2] ~= b[2] then return a[2] < b[2] end
  for i = 1, #a[3] do
    if a[3]:byte(i) ~= b[3]:byte(i) then return a[3]:byte(i) < b[3]:byte(i) end
  end
  return false
end

local function take(field)
  local value = cjson.decode(redis.call("HGET", run, field))
  redis.call("HDEL", run, field)
  return value
end

local function fire(rank)
  local join, taken, parents, depth, chosen = take("j:" .. rank), {}, {}, 0, false
  for n = 1, held[rank] do taken[n] = take("a:" .. rank .. ":" .. n) end
  held[rank] = nil
  table.sort(taken, arrivesBefore)
  for n, arrival in ipairs(taken) do
    parents[n], depth, chosen = arrival[3], math.max(depth, arrival[2]), chosen or not arrival[4]
  end

  if join.node == nil then
    leaves = parents
  elseif chosen then
    local id = redis.sha1hex(join.node .. ":" .. table.concat(parents, ",")):sub(1, 20)
    fired[#fired + 1] = { id = id, node = join.node, depth = depth + 1, parents = parents }
    open(id, join.node)
    for _, later in ipairs(join.reaches) do blockers[later + 1] = blockers[later + 1] + 1 end
  end
end

for _, successor in ipairs(handoff.successors) do open(successor[1], successor[2]) end
for _, change in ipairs(handoff.blockers) do blockers[change[1] + 1] = blockers[change[1] + 1] + change[2] end
for _, arrival in ipairs(handoff.arrivals) do
  local rank = tostring(arrival[1])
  held[rank] = (held[rank] or 0) + 1
  redis.call("HSET", run, "j:" .. rank, arrival[2], "a:" .. rank .. ":" .. held[rank], arrival[3])
end

for rank = 0, #blockers - 1 do
  if blockers[rank + 1] == 0 and held[tostring(rank)] then fire(tostring(rank)) end
end

local answer = cjson.encode({ fired = fired[1] and fired, leaves = leaves, overrun = overrun })
redis.call("HSET", run, taskField, answer, "token", ARGV[2], "live", blockers[#blockers], "joins", cjson.encode(joins))
return answer
