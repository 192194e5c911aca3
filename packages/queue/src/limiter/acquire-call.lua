--[=[
  Lets one call to a model go now, or says when to ask again.

  Calls are spread evenly, which suits a provider whether it counts in fixed windows, sliding windows or buckets.

  KEYS[1]  The model's state: see model-state.lua
  KEYS[2]  Its calls in flight, scored by the end of their leases
  KEYS[3]  The lane's hash: by model, { line, spacing, tokens, reason, code? }: when its line ends, the widest gap in
           it, and the usual estimate of its calls
  ARGV[1]  { now, id, model, lane, tokens, isBatch, leaseMs, maxLineMs, hasCalled, rpm?, tpm?, concurrency? }

  Returns JSON: { tokens, requestMs, msPerToken, isProbe } if it may go, else { at, reason, code? }.
]=]
local EARLY_MS = 20
-- Time that a line loses to busy workers is made up, to this much. That takes a burst, so it is less where one call
-- more could be too many: after a 429, under an unknown limit, and under a very low one.
local CATCH_UP_MS, WARY_CATCH_UP_MS = 1000, 150
-- How far single runs may go ahead of batches, which then wait that much longer.
local HEAD_START_MS = 1000
-- Those who wait are told times a little closer together than the limit allows, so that it stays in use.
local LINE_DENSITY = 1.2
local LINE_MEMORY_CALLS = 30
-- A line counts on the pace growing for this long. Further ahead, it would draw in tasks that a 429 sends away again.
local FORESIGHT_MS = 1000
local LEAST_LATENCY_MS, EXTRA_LOOKS = 50, 4
-- A lease is renewed after a third of its length.
local RECOUNT_LEASES = 0.4

local callsKey, laneKey = KEYS[2], KEYS[3]
local ask = cjson.decode(ARGV[1])
local now = ask.now
noteAsked(now, ask.isBatch)
-- Redis has been emptied, and calls in flight are unknown until they have renewed their leases.
if not stored and ask.hasCalled then state.recountUntil = now + RECOUNT_LEASES * ask.leaseMs end

local mustRamp = ask.isBatch and not (ask.rpm or ask.tpm)
local requestMs, msPerToken = unitMs("requests", ask.rpm), unitMs("tokens", ask.tpm)
local tokens = expectedTokens(ask.tokens)
local extraTokens = instalment(tokens, msPerToken)
local costsMs = {
  requests = requestMs,
  tokens = (tokens + extraTokens) * msPerToken,
  -- A 429 may be meant for one request, and a caller is waiting for each single run. So what is only inferred from
  -- 429s holds back batches alone, and a single run waits for as long as its own 429 says.
  pace = ask.isBatch and paceGapMs(now, 0, mustRamp) or 0,
}

local storedLine = redis.call("HGET", laneKey, ask.model)
local waiting = storedLine and cjson.decode(storedLine)
-- Places in a line are all sized for the lane's usual call, or each small one would seem to show a wider limit.
local usualTokens = waiting and waiting.tokens or ask.tokens
usualTokens = usualTokens + (ask.tokens - usualTokens) / LINE_MEMORY_CALLS
-- Single runs that come in such numbers as to form a line take their turn like a batch.
local goesFirst = not ask.isBatch and not (waiting and waiting.line - waiting.spacing > now + HEAD_START_MS)

-- How often to look for a free unit of concurrency. With few units, each idle moment counts for more.
local function turnoverMs()
  if not ask.concurrency then return 0 end
  local firstCallAt = state.marks[1] and state.marks[1].at or now
  local latencyMs = state.latencyMs or math.max(LEAST_LATENCY_MS, now - firstCallAt)
  return latencyMs / (ask.concurrency + EXTRA_LOOKS)
end

local function findOpening()
  local at, reason = now, nil
  local function notBefore(time, why)
    if time > at then at, reason = time, why end
  end

  local leadMs = goesFirst and HEAD_START_MS + state.batchCostMs or EARLY_MS
  for _, limit in ipairs({ "requests", "tokens", "pace" }) do
    if costsMs[limit] > 0 then notBefore(state.clocks[limit] - leadMs, limit) end
  end
  if ask.isBatch then notBefore(pausedUntil(), "pause") end

  if ask.concurrency then
    redis.call("ZREMRANGEBYSCORE", callsKey, "-inf", now)
    local kept = not goesFirst and now < state.keptUntil and 1 or 0
    if redis.call("ZCARD", callsKey) + kept >= ask.concurrency then notBefore(now + turnoverMs(), "concurrency") end
    notBefore(state.recountUntil, "concurrency")
  end

  if not ask.isBatch then return at, reason end
  if state.down then notBefore(state.down.probeAt, "outage") end
  local code = state.down and state.down.code or refusesEverything(now) and "RateLimited" or nil
  return at, reason and code and "outage" or reason, code
end

-- The time between the places in this lane's line, around `time`, and the number of lanes that share the model.
local function spacingMs(time)
  local lanes = 1
  for lane, endsAt in pairs(state.lines) do
    if endsAt < now then
      state.lines[lane] = nil
    elseif lane ~= ask.lane then
      lanes = lanes + 1
    end
  end
  local paceMs = ask.isBatch and paceGapMs(now, math.min(time - now, FORESIGHT_MS), mustRamp) or 0
  local gapMs = math.max(requestMs, expectedTokens(usualTokens) * msPerToken, paceMs, turnoverMs())
  return lanes * gapMs / LINE_DENSITY, lanes
end

local function saveLine(line)
  state.lines[ask.lane], line.tokens = line.line, usualTokens
  redis.call("HSET", laneKey, ask.model, cjson.encode(line))
  redis.call("PEXPIRE", laneKey, math.ceil(math.max(0, line.line - now)) + MINUTE_MS)
end

-- When a limit has widened, the tasks in line stand too far apart to use it. A new line then starts among them.
local function restartSparseLine()
  if not waiting or waiting.line <= now then return end
  local spacing = spacingMs(waiting.line)
  if spacing >= waiting.spacing / 2 then return end
  waiting.line, waiting.spacing = now, spacing
  saveLine(waiting)
end

-- A time is advice: who comes back asks like anybody else.
local function refuse(at, reason, code)
  if code then
    saveLine({ line = at, spacing = 0, reason = reason, code = code })
    return { at = at, reason = reason, code = code }
  end
  if goesFirst and reason == "concurrency" then state.keptUntil = at + HEAD_START_MS end

  local line = math.max(at, waiting and waiting.line or 0)
  local spacing, lanes = spacingMs(line)
  -- One task is told of the very next opening, which would otherwise pass unused until the line's next turn.
  local isNext = reason ~= "concurrency" and at > state.nextAt + EARLY_MS
  if isNext then state.nextAt = at end
  local joinsLine = (at == line or not isNext) and not (ask.isBatch and line > now + ask.maxLineMs)
  local widest = waiting and waiting.line > now and math.max(spacing, waiting.spacing) or spacing
  saveLine({ line = joinsLine and line + spacing or line, spacing = widest, reason = reason })
  if isNext then return { at = at, reason = reason } end
  -- Scattered, or of two lanes in step the same one would always come first.
  local scatter = lanes > 1 and tonumber(redis.sha1hex(ask.id .. now):sub(1, 2), 16) / 256 or 0
  return { at = line + scatter * spacing, reason = reason }
end

local function catchUpMs(limit)
  if limit == "pace" and not state.pace then return EARLY_MS end
  return (state.pause or costsMs[limit] > CATCH_UP_MS / 2) and WARY_CATCH_UP_MS or CATCH_UP_MS
end

local function permit(code)
  local isInLine = waiting and waiting.line > now - CATCH_UP_MS
  for limit, costMs in pairs(costsMs) do
    state.clocks[limit] = math.max(state.clocks[limit], isInLine and now - catchUpMs(limit) or now) + costMs
  end
  state.owedTokens = state.owedTokens - extraTokens
  state.batchCostMs = ask.isBatch and math.max(costsMs.requests, costsMs.tokens, costsMs.pace) or 0
  if goesFirst then state.keptUntil = 0 end
  if ask.concurrency then redis.call("ZADD", callsKey, now + ask.leaseMs, ask.id) end
  noteSent(now)

  local isProbe = ask.isBatch and state.down ~= nil
  if isProbe then state.down.probeAt = now + state.down.everyMs end
  if waiting and waiting.code and not code then redis.call("HDEL", laneKey, ask.model) end
  return { tokens = tokens, requestMs = requestMs, msPerToken = msPerToken, isProbe = isProbe }
end

restartSparseLine()
local at, reason, code = findOpening()
local answer = reason and refuse(at, reason, code) or permit(code)
saveState()
return cjson.encode(answer)
