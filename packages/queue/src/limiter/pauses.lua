-- What a 429 does: it pauses the model for the whole fleet, until the provider accepts calls again.

local SHORTEST_PAUSE_MS = 500

-- Without Retry-After, a pause is extended by a share of its length: a smaller one where more calls pay for the tries.
local GUESS_CALLS, LEAST_GUESS_SHARE = 150, 0.25
-- A guess is moved to the end of a window of a usual length, if one is within this many times the guess.
local USUAL_WINDOWS_MS, GUESS_REACH = { 1000, 5000, 10000, 30000, MINUTE_MS }, 3
-- A little later, since the first calls were slow to arrive, and some providers count the refused ones too.
local MARGIN_SHARE, MOST_MARGIN_MS = 0.06, 700
-- Shorter while no call has been accepted, since that looks more like an outage, whose end should be seen soon.
local LONGEST_GUESS_MS, BLIND_GUESS_MS = 10000, 4000
-- Time for a 429 to come back, so that one call finds out for all whether a pause was long enough.
local LEAST_SCOUT_MS, MOST_SCOUT_MS = 200, 2000

local HOPELESS_REFUSALS, HOPELESS_MS = 4, 75000

local function noteSent(now)
  countCall(now)
  earnTolerance(now)
  if state.pause and state.pause.scoutMs then
    state.clocks.pace, state.pause.scoutMs = math.max(state.clocks.pace, now + state.pause.scoutMs), nil
  end
end

local function guessPauseMs(pause, now)
  local share = clamp(GUESS_CALLS / math.max(recentCalls(), 1), LEAST_GUESS_SHARE, 1)
  local guessMs = clamp(share * (now - pause.since), SHORTEST_PAUSE_MS, LONGEST_GUESS_MS)
  if recentCalls() <= 0 then return math.min(guessMs, BLIND_GUESS_MS) end
  for _, windowMs in ipairs(USUAL_WINDOWS_MS) do
    local leftMs = pause.callingSince + windowMs + math.min(MARGIN_SHARE * windowMs, MOST_MARGIN_MS) - now
    if leftMs > 0 then return leftMs < GUESS_REACH * guessMs and leftMs or guessMs end
  end
  return guessMs
end

local function beginPause(now)
  local last = state.pause
  local isRecent = last and now < last.longestAt + MINUTE_MS
  return {
    since = now,
    callingSince = math.max(pausedUntil(), state.marks[1].at),
    refusals = 0,
    earlierPace = state.pace,
    refusedGapMs = paceGapMs(now, 0),
    wasTesting = isTestingLimit(now),
    longestMs = isRecent and last.longestMs or 0,
    longestAt = isRecent and last.longestAt or now,
  }
end

local function extendPause(pause, now, sentAt, retryAfterMs)
  pause.refusals, pause.accepted = pause.refusals + 1, state.accepted
  pause.endsAt = now + clamp(retryAfterMs or guessPauseMs(pause, now), SHORTEST_PAUSE_MS, MINUTE_MS)
  local isInDoubt = not retryAfterMs or pause.refusals > 1
  pause.scoutMs = isInDoubt and clamp(now - sentAt, LEAST_SCOUT_MS, MOST_SCOUT_MS) or nil
  if pause.endsAt - pause.since >= pause.longestMs then
    pause.longestMs, pause.longestAt = pause.endsAt - pause.since, pause.endsAt
  end

  local marks = state.marks
  while #marks > 1 and marks[#marks].at > pause.since do table.remove(marks) end
  marks[#marks + 1] = { at = pause.endsAt, accepted = state.accepted, endsPause = true }
  state.clocks = { requests = pause.endsAt, tokens = pause.endsAt, pace = pause.endsAt }
  state.pause, state.owedTokens = pause, 0
end

local function noteThrottled(now, sentAt, retryAfterMs)
  if #state.marks == 0 then return end
  uncountCall(sentAt)
  local pause = state.pause
  if pause and sentAt < pause.endsAt then
    -- It was on its way when the pause began, and only corrects the count.
    pause.accepted = pause.accepted - 1
  elseif pause and state.accepted <= pause.accepted then
    extendPause(pause, now, sentAt, retryAfterMs)
  elseif takeForStray(now) then
    return
  else
    extendPause(beginPause(now), now, sentAt, retryAfterMs)
  end
  measurePace(state.pause)
end

-- Whether the 429s have gone on in a way that no limit per minute explains. One call may be on its way to find out.
local function refusesEverything(now)
  local pause = state.pause
  if not pause or pause.refusals < HOPELESS_REFUSALS or state.accepted > pause.accepted + 1 then return false end
  return not state.pace or now - pause.since > HOPELESS_MS
end
