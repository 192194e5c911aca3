-- Limits that are configured or that headers state, and what a call costs against them.

-- The rest absorbs uneven travel times, uneven replies and single runs.
local USED_SHARE = 0.96
-- A quota that takes longer than this to reset is one for a minute.
local LONGEST_SHORT_WINDOW_MS = 15000
-- Replies come out of order, so the first few may not show how much there was to spend.
local ENOUGH_READINGS = 4
local USAGE_MEMORY_CALLS = 100
-- Estimates are settled over this time, as doing it at once would make the calls come in bursts.
local SETTLE_MS = 10000
local MOST_DISCOUNT, MOST_SURCHARGE = 0.02, 1

local function noteStated(kind, limit, left, resetMs, isServed)
  if not limit then return end
  local stated = state.stated[kind] or { limit = limit, mostLeft = 0, longestResetMs = 0, readings = 0 }
  if limit > stated.limit then state.pace = nil end
  if isServed then stated.readings = stated.readings + 1 end
  -- `left` is what remained after the call itself.
  stated.limit, stated.mostLeft = limit, math.max(stated.mostLeft * limit / stated.limit, left and left + 1 or limit)
  stated.longestResetMs = math.max(stated.longestResetMs, resetMs or MINUTE_MS)
  state.stated[kind] = stated
end

-- Headers do not say what time their limit is for. It is at least the longest reset seen, so this errs on the high
-- side, which further replies correct. Some providers state a minute's limit and let only a slice be spent at once.
local function statedPerMinute(kind)
  local stated = state.stated[kind]
  if not stated then return math.huge end
  if stated.longestResetMs > LONGEST_SHORT_WINDOW_MS then return stated.limit end
  local isSliced = stated.readings >= ENOUGH_READINGS and stated.mostLeft < stated.limit / 4
  local perWindow = isSliced and stated.mostLeft or stated.limit
  return math.max(stated.limit, perWindow * MINUTE_MS / math.max(stated.longestResetMs, 1))
end

-- The time that one request or one token takes up: 0 if there is no limit.
local function unitMs(kind, configured)
  return MINUTE_MS / USED_SHARE / math.min(configured or math.huge, statedPerMinute(kind))
end

local function expectedTokens(estimate) return estimate * state.usage.used / state.usage.estimated end

-- What to charge on top of a call's expected tokens, towards what is owed.
local function instalment(tokens, msPerToken)
  return tokens * clamp(state.owedTokens * msPerToken / SETTLE_MS, -MOST_DISCOUNT, MOST_SURCHARGE)
end

local function noteUsage(estimate, used)
  local usage = state.usage
  usage.calls = math.min(usage.calls + 1, USAGE_MEMORY_CALLS)
  usage.estimated = usage.estimated + (math.max(estimate, 1) - usage.estimated) / usage.calls
  usage.used = usage.used + (used - usage.used) / usage.calls
end

-- Quota that went unused is soon gone at the provider, so little credit is kept.
local function settleTokens(permit, used)
  if permit.msPerToken == 0 then return end
  local mostCredit = SETTLE_MS / 10 / permit.msPerToken
  state.owedTokens = math.max(state.owedTokens + used - permit.tokens, -mostCredit)
end
