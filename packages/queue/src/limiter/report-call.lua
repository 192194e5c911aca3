--[=[
  Learns from how a call to a model ended.

  KEYS[1]  The model's state, as in acquire-call.lua
  KEYS[2]  Its calls in flight
  ARGV[1]  { now, id?, sentAt, outcome, permit?, estimate?, tokens?, retryAfterMs?, code?, rpm?, tpm? }. `outcome` is:
             served     the model answered, if only to refuse this one request
             throttled  429
             failed     it may be down
             down       so it is: a request that cannot be at fault failed as well
             cut_off    nothing is known
             unsent     the permit was not used

  Returns the number of failures in a row.
]=]
local model, calls = KEYS[1], KEYS[2]
local report = cjson.decode(ARGV[1])
local now, outcome, permit = report.now, report.outcome, report.permit
if report.id then redis.call("ZREM", calls, report.id) end

local stored = redis.call("GET", model)
if not stored then return 0 end
local state = cmsgpack.unpack(stored)
state.rpm, state.tpm = report.rpm or state.rpm, report.tpm or state.tpm

local function blend(average, sample) return average and 0.9 * average + 0.1 * sample or sample end

-- Tokens were taken on an estimate.
local usedTokens = (outcome == "unsent" or outcome == "throttled") and 0 or report.tokens
if permit and usedTokens then
  state.tokensAt = (state.tokensAt or 0) + (usedTokens - permit.tokens) * permit.msPerToken
end

if outcome == "unsent" then
  state.requestsAt, state.count = (state.requestsAt or 0) - permit.requestMs, math.max(0, state.count - 1)
elseif outcome == "served" then
  -- An answer to a call from before the trouble began says nothing about now.
  if report.sentAt >= (state.troubleAt or 0) then state.failures, state.down, state.emptyPauses = 0, nil, 0 end
  if permit then state.latencyMs = blend(state.latencyMs, now - report.sentAt) end
  if permit and report.tokens then state.tokenRatio = blend(state.tokenRatio, report.tokens / report.estimate) end
elseif outcome == "failed" then
  state.failures = (state.failures or 0) + 1
elseif outcome == "down" then
  local everyMs = state.down and math.min(2 * state.down.everyMs, 5000) or 500
  state.down = { code = report.code, everyMs = everyMs, probeAt = now + everyMs }
  state.troubleAt = state.down.everyMs == 500 and now or state.troubleAt
elseif outcome == "throttled" then
  -- What the provider accepted between the ends of two pauses is its rate. If it accepted nothing, the earlier count
  -- stands, over a longer time.
  if report.sentAt > (state.throttledAt or 0) then
    if state.measured and state.measured.count > 0 then state.earlier = state.measured end
    if now - (state.pausedUntil or 0) > 120000 then state.earlier = nil end
    state.measured = { count = state.count, from = state.countFrom }
    state.throttledAt, state.troubleAt, state.count = now, now, 0
    state.emptyPauses = (state.emptyPauses or 0) + 1
  end
  state.measured.count = math.max(0, state.measured.count - 1)

  local askedMs = report.retryAfterMs or 1000 * 2 ^ math.min(state.emptyPauses - 1, 2)
  -- Too short a pause would leave too little quota to measure by. Too long a one may be meant for one request alone.
  local pauseMs = math.min(math.max(askedMs, state.measured.count > 0 and 1000 or 0), 60000)
  state.pausedUntil = math.max(state.pausedUntil or 0, now + pauseMs)
  state.countFrom, state.paceAt = state.pausedUntil, state.pausedUntil + 500
end

redis.call("SET", model, cmsgpack.pack(state), "PX", 3600000)
return state.failures or 0
