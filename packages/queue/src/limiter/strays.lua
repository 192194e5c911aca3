-- A 429 that no limit explains is a stray. It delays its own task, and neither pauses nor slows the model.

-- Each call earns a little tolerance, and each stray uses up one.
local USUAL_TOLERANCE = { perCall = 1 / 50, most = 2 }
-- Slowing down cures a limit. A provider that goes on refusing a call here and there, at ever slower paces, is
-- erratic, and gets far more tolerance for a while.
local ERRATIC_TOLERANCE = { perCall = 1 / 2, most = 6 }
local ERRATIC_SUSPICION, ERRATIC_MS = 4, 5 * MINUTE_MS
local SLOWER_STILL, CRAWL_GAP_MS = 1.15, 400

local function earnTolerance(now)
  local strays = state.strays
  local rule = now < strays.erraticUntil and ERRATIC_TOLERANCE or USUAL_TOLERANCE
  strays.tolerance = math.min(strays.tolerance + rule.perCall, rule.most)
end

-- A 429 raises suspicion if the pace is the slowest yet to be refused. At a crawl it does so by half if it comes below
-- the measured rate, and lowers it as much if above, where a real limit would be.
local function weighSuspicion(now)
  local strays, pace = state.strays, state.pace
  if not pace or now > strays.weighedAt + MINUTE_MS then strays.suspicion, strays.gapMs = 0, 0 end
  if not pace then return end
  if pace.gapMs > SLOWER_STILL * strays.gapMs then
    strays.suspicion, strays.gapMs, strays.weighedAt = strays.suspicion + 1, pace.gapMs, now
  elseif isTestingLimit(now) then
    strays.suspicion = math.max(0, strays.suspicion - 0.5)
  elseif pace.gapMs > CRAWL_GAP_MS then
    strays.suspicion, strays.weighedAt = strays.suspicion + 0.5, now
  end
end

local function takeForStray(now)
  local strays = state.strays
  weighSuspicion(now)
  if strays.suspicion >= ERRATIC_SUSPICION then
    strays.suspicion, strays.erraticUntil, strays.tolerance = 0, now + ERRATIC_MS, ERRATIC_TOLERANCE.most
    state.pace, state.pause, state.rampFrom = nil, nil, state.accepted
  elseif isTestingLimit(now) or strays.tolerance < 1 then
    strays.erraticUntil = 0
    return false
  end
  strays.tolerance = strays.tolerance - 1
  return true
end
