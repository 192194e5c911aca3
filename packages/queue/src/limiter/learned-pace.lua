--[=[
  The pace at which to call a model whose limit shows only in its 429s.

  A batch starts slowly and speeds up until a 429 pauses the model (pauses.lua). What the provider accepted up to the
  end of the pause, over the time that took, is its rate. Calls go on just under that rate and then ever faster, to find
  out whether the limit still stands, until the next pause gives the next measurement.
]=]
-- Each call adds a little to the rate, which so doubles every second, and stands still while the workers do.
local RAMP_FIRST_PER_SECOND, RAMP_STEP = 40, 0.7
local IDLE_MS = 15000

local MARK_EVERY_MS = 2000
-- A measurement goes back for this many calls, or this share of the last minute's if that is fewer.
local ENOUGH_CALLS, ENOUGH_SHARE = 20, 0.015
-- It spans at most this many times the length of a pause, or it would lag behind a limit that has risen.
local SPAN_PER_PAUSE = 6
-- A batch that is speeding up was far slower before this.
local RAMP_SPAN_MS = 2500
-- A pause is rounded up, and may be this much longer than it had to be.
local ROUNDING_MS = 1000

local RESUME_SHARE = 0.96
-- See longestPlausibleGapMs. A measurement that is worse than the last by more than MOST_WASTE shows a lower limit.
local LEAST_SHARE_OF_REFUSED, MOST_WASTE = 0.8, 1.7

-- A pace has doubled after its `trustMs`. Trust starts low, so that a stray 429 is soon forgotten, and grows with each
-- measurement that finds no clear change. It lasts for enough calls to pay for the next 429, and for several pauses.
local FIRST_TRUST_MS, FIRST_TRUST_CALLS = 7000, 50
local EARNED_TRUST_CALLS, TRUST_GROWTH = 130, 4
local CLEAR_RISE, CLEAR_FALL = 1.4, 3
local FULL_TRUST_MS, FULL_TRUST_CALLS = 40000, 300
local TRUST_PER_PAUSE, LONGEST_TRUST_MS = 3, 2 * MINUTE_MS
local FORGOTTEN_AFTER_TRUSTS = 4

local function pausedUntil() return state.pause and state.pause.endsAt or 0 end

-- The time to leave between calls, `aheadMs` from now.
local function paceGapMs(now, aheadMs, mustRamp)
  local pace = state.pace
  if pace then return pace.gapMs / 2 ^ ((math.max(0, now + aheadMs - pace.from) / pace.trustMs) ^ 2) end
  if not mustRamp then return 0 end
  local perSecond = RAMP_FIRST_PER_SECOND + RAMP_STEP * math.max(0, state.accepted - state.rampFrom)
  return 1000 / perSecond / math.exp(RAMP_STEP * aheadMs / 1000)
end

-- Whether the pace has grown past the rate that was measured, so that a 429 is to be expected.
local function isTestingLimit(now) return state.pace and paceGapMs(now, 0) < RESUME_SHARE * state.pace.gapMs end

local function noteAsked(now, isBatch)
  -- Time in which nobody wanted to call says nothing about the limit.
  local clocks = state.clocks
  if now > IDLE_MS + math.max(state.askedAt, clocks.requests, clocks.tokens, clocks.pace) then
    state.marks, state.rampFrom = {}, nil
  end
  if state.pace and now > state.pace.from + FORGOTTEN_AFTER_TRUSTS * state.pace.trustMs then
    state.pace, state.pause = nil, nil
  end
  if isBatch then state.rampFrom = state.rampFrom or state.accepted end
  state.askedAt = now
end

local function countCall(now)
  local marks = state.marks
  if #marks == 0 or now >= marks[#marks].at + MARK_EVERY_MS then
    marks[#marks + 1] = { at = now, accepted = state.accepted }
    while marks[2] and marks[2].at <= now - MINUTE_MS do table.remove(marks, 1) end
  end
  state.accepted = state.accepted + 1
end

local function uncountCall(sentAt)
  state.accepted = state.accepted - 1
  for _, mark in ipairs(state.marks) do
    if mark.at > sentAt then mark.accepted = mark.accepted - 1 end
  end
end

local function recentCalls() return state.accepted - state.marks[1].accepted end

-- Where a measurement starts. The end of an earlier pause is best: the quota stood then as it does now, so no burst
-- that the provider allowed is taken for its rate. It must lie a whole pause back, as a window is at least that long.
local function baseline(pause)
  local endsRamp = not pause.earlierPace and pause.longestMs <= ROUNDING_MS
  local longestSpanMs = endsRamp and RAMP_SPAN_MS or math.min(SPAN_PER_PAUSE * pause.longestMs, MINUTE_MS)
  local fewestCalls = clamp(ENOUGH_SHARE * recentCalls(), 1, ENOUGH_CALLS)
  local reopening
  for place = #state.marks, 1, -1 do
    local mark = state.marks[place]
    local spanMs, calls = pause.endsAt - mark.at, pause.accepted - mark.accepted
    if mark.endsPause and spanMs >= pause.longestMs and calls >= fewestCalls then reopening = mark end
    if calls >= ENOUGH_CALLS and (reopening or spanMs >= longestSpanMs - MARK_EVERY_MS / 2) then
      return reopening or mark
    end
  end
  return reopening or state.marks[1]
end

-- Quota that goes unused in a pause makes a measurement come out low, so the pace before it has a say.
local function longestPlausibleGapMs(measuredMs, pause)
  local earlier = pause.earlierPace
  if not earlier then return math.huge end
  -- A pace that long outlasted the pause, and was refused only once it had grown, cannot be far from the limit.
  local hasLasted = pause.since - pause.callingSince >= 2 * pause.longestMs
  if hasLasted and pause.wasTesting then return pause.refusedGapMs / LEAST_SHARE_OF_REFUSED end
  local isShort = pause.longestMs <= ROUNDING_MS or earlier.trustMs == FIRST_TRUST_MS
  return isShort and measuredMs < MOST_WASTE * earlier.measuredMs and earlier.measuredMs or math.huge
end

local function trustMs(gapMs, calls, pause)
  local earlier = pause.earlierPace
  local isBorneOut = earlier and earlier.gapMs < CLEAR_RISE * gapMs and gapMs < CLEAR_FALL * earlier.gapMs
  if not isBorneOut and calls < ENOUGH_CALLS then return FIRST_TRUST_MS end

  local ms = math.max(FIRST_TRUST_MS, FIRST_TRUST_CALLS * gapMs, TRUST_PER_PAUSE * pause.longestMs)
  if isBorneOut then
    local fullMs = math.max(FULL_TRUST_MS, FULL_TRUST_CALLS * gapMs)
    ms = math.max(ms, clamp(TRUST_GROWTH * earlier.trustMs, EARNED_TRUST_CALLS * gapMs, fullMs))
  end
  return math.min(ms, LONGEST_TRUST_MS)
end

local function measurePace(pause)
  local from = baseline(pause)
  local calls = pause.accepted - from.accepted
  if calls <= 0 or from.at >= pause.endsAt then
    state.pace, state.rampFrom = nil, pause.accepted
    return
  end
  -- Without an earlier pause to set against it, the rounding of this one would count as time that the calls took.
  local followsSteadyRun = not from.endsPause and from ~= state.marks[1] and pause.since - from.at > ROUNDING_MS
  local endsAt = followsSteadyRun and math.max(pause.since, pause.endsAt - ROUNDING_MS) or pause.endsAt
  local measuredMs = (endsAt - from.at) / calls
  local gapMs = math.min(measuredMs, longestPlausibleGapMs(measuredMs, pause))
  state.pace = {
    from = pause.endsAt,
    gapMs = gapMs / RESUME_SHARE,
    measuredMs = measuredMs,
    trustMs = trustMs(gapMs, calls, pause),
  }
end
