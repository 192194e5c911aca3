--[=[
  Lets one call to a model go now, or says when to ask again.

  Each limit is a clock (`requestsAt`, `tokensAt`, `paceAt`) that a call pushes forward by its share of a minute, and a
  call may go while no clock is more than a moment ahead. Calls are so spread evenly, which suits a provider whether it
  counts in fixed windows, sliding windows or buckets.

  KEYS[1]  The model's state, as MessagePack because JSON would round the clocks. report-call.lua adds what is learned
  KEYS[2]  Its calls in flight, scored by the end of their leases
  KEYS[3]  The lane's hash: by model, { line, spacing, reason, code }, where `line` is the latest time given out
  ARGV[1]  { now, id, model, tokens, isBatch, leaseMs, maxLineMs, rpm?, tpm?, concurrency? }

  Returns JSON: { tokens, requestMs, msPerToken, isProbe } if it may go, else { at, reason, code }.
]=]
local model, calls, lane = KEYS[1], KEYS[2], KEYS[3]
local ask = cjson.decode(ARGV[1])
local now = ask.now
local stored = redis.call("GET", model)
local state = stored and cmsgpack.unpack(stored) or {}

local MINUTE_MS = 60000 / 0.98 -- a little longer, to leave room for the burst
local slackMs = ask.isBatch and 500 or 1000 -- so a single run finds room where a batch finds none

local function tighter(a, b) return a and b and math.min(a, b) or a or b end
local rpm, tpm = tighter(ask.rpm, state.rpm), tighter(ask.tpm, state.tpm)
local tokens = ask.tokens * (state.tokenRatio or 1)
local requestMs, msPerToken = rpm and MINUTE_MS / rpm or 0, tpm and MINUTE_MS / tpm or 0

local resumedAt = state.pausedUntil or 0
local idleMs = now - math.max(state.askedAt or 0, resumedAt)
if idleMs > 5000 then state.countFrom, state.count = now, 0 end
if now - state.countFrom > 120000 then state.countFrom, state.count = (now + state.countFrom) / 2, state.count / 2 end
if idleMs > 60000 then state.rampFrom = nil end
if ask.isBatch then state.rampFrom = state.rampFrom or now end
state.askedAt = now

-- The time between calls that 429s have taught. It starts just under the rate that the provider last accepted, stays
-- near it for a while, and then grows ever faster, to find out whether the limit still stands. Where nothing has been
-- measured, and for a batch on a model that nothing is known of, the pace starts low and doubles.
local function paceMs(time)
  local measured = state.measured and state.measured.count > 0 and state.measured or state.earlier
  local isTrusted = measured and (measured.count >= 10 or (state.earlier and measured ~= state.earlier))
  local sinceMs = math.max(0, time - resumedAt)
  if isTrusted then
    local gapMs = (resumedAt - measured.from) / measured.count / 0.92
    return gapMs / 2 ^ ((sinceMs / math.min(math.max(20000, 40 * gapMs), 60000)) ^ 2)
  end
  local startMs = ask.isBatch and 30 / 2 ^ ((time - state.rampFrom) / 600) or 0
  return math.max(startMs, 125 / 2 ^ (sinceMs / 600))
end

local at, reason, code = now, nil, nil
local function notBefore(time, why)
  if time > at then at, reason = time, why end
end
local learnedMs = paceMs(now)
if rpm then notBefore((state.requestsAt or 0) - slackMs, "requests") end
if tpm then notBefore((state.tokensAt or 0) - slackMs, "tokens") end
if learnedMs > 0.01 then notBefore((state.paceAt or 0) - slackMs, "pace") end
notBefore(resumedAt, "pause")

local turnoverMs = 0
if ask.concurrency then
  redis.call("ZREMRANGEBYSCORE", calls, "-inf", now)
  turnoverMs = math.max(1, (state.latencyMs or 200) / ask.concurrency / 4)
  if redis.call("ZCARD", calls) >= ask.concurrency then notBefore(now + turnoverMs, "concurrency") end
end

if ask.isBatch and state.down then notBefore(state.down.probeAt, "outage") end
if ask.isBatch and reason then
  code = state.down and state.down.code or (reason == "pause" and (state.emptyPauses or 0) >= 3 and "RateLimited") or nil
  if code then reason = "outage" end
end

local answer
local waiting = cjson.decode(redis.call("HGET", lane, ask.model) or "{}")
if reason then
  -- Those who wait are told different times, a little closer together than the limit allows, so that it stays in use.
  -- A time is advice: who comes back asks like anybody else.
  local line = code and at or math.max(at, waiting.line or 0)
  local spacing = code and 0 or 0.8 * math.max(requestMs, tokens * msPerToken, paceMs(line), turnoverMs)
  local isTooLong = ask.isBatch and line > now + ask.maxLineMs
  waiting = { line = isTooLong and line or line + spacing, spacing = spacing, reason = reason, code = code }
  redis.call("HSET", lane, ask.model, cjson.encode(waiting))
  redis.call("PEXPIRE", lane, math.ceil(line - now) + 60000)
  answer = { at = line, reason = reason, code = code }
else
  local isProbe = ask.isBatch and state.down ~= nil
  if isProbe then
    state.down.probeAt = now + state.down.everyMs
  elseif waiting.code and (state.emptyPauses or 0) == 0 then
    redis.call("HDEL", lane, ask.model)
  end
  state.requestsAt = math.max(state.requestsAt or 0, now) + requestMs
  state.tokensAt = math.max(state.tokensAt or 0, now) + tokens * msPerToken
  state.paceAt = math.max(state.paceAt or 0, now) + learnedMs
  state.count = state.count + 1
  if ask.concurrency then redis.call("ZADD", calls, now + ask.leaseMs, ask.id) end
  answer = { tokens = tokens, requestMs = requestMs, msPerToken = msPerToken, isProbe = isProbe }
end

redis.call("SET", model, cmsgpack.pack(state), "PX", 3600000)
return cjson.encode(answer)
