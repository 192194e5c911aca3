--[=[
  Learns from how a call to a model ended.

  KEYS[1]  The model's state: see model-state.lua
  KEYS[2]  Its calls in flight
  ARGV[1]  A CallReport with { now }, and with { permit, estimate, id? } if the call had a permit. `outcome` is:
             served     the model answered, if only to refuse this one request
             throttled  429
             failed     it may be down
             down       so it is: a request that cannot be at fault failed as well
             cut_off    nothing is known
             unsent     the permit was not used

  Returns the number of failures in a row.
]=]
local FIRST_PROBE_MS, SLOWEST_PROBE_MS = 500, 5000
local LATENCY_MEMORY_CALLS = 10

local report = cjson.decode(ARGV[1])
local now, sentAt, outcome, permit = report.now, report.sentAt, report.outcome, report.permit
if report.id then redis.call("ZREM", KEYS[2], report.id) end
if not stored then return 0 end

noteStated("requests", report.rpm, report.requestsLeft, report.requestsResetMs, outcome == "served")
noteStated("tokens", report.tpm, report.tokensLeft, report.tokensResetMs, outcome == "served")

if outcome == "served" then
  -- An answer to a call from before the outage says nothing about now.
  if not state.down or sentAt >= state.down.since then state.failures, state.down = 0, nil end
  if state.pause and sentAt >= state.pause.endsAt then state.pause.refusals = 0 end
  if permit then
    local latencyMs = state.latencyMs or now - sentAt
    state.latencyMs = latencyMs + (now - sentAt - latencyMs) / LATENCY_MEMORY_CALLS
  end
  if permit and report.tokens then
    noteUsage(report.estimate, report.tokens)
    -- A pause has paid for all that went before it.
    if sentAt >= pausedUntil() then settleTokens(permit, report.tokens) end
  end
elseif outcome == "throttled" and permit then
  noteThrottled(now, sentAt, report.retryAfterMs)
elseif outcome == "unsent" then
  state.clocks.requests = state.clocks.requests - permit.requestMs
  state.clocks.tokens = state.clocks.tokens - permit.tokens * permit.msPerToken
  uncountCall(sentAt)
elseif outcome == "failed" then
  state.failures = state.failures + 1
elseif outcome == "down" then
  local everyMs = state.down and math.min(2 * state.down.everyMs, SLOWEST_PROBE_MS) or FIRST_PROBE_MS
  local since = state.down and state.down.since or now
  state.down = { code = report.code, since = since, everyMs = everyMs, probeAt = now + everyMs }
end

saveState()
return state.failures
