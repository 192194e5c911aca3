--[=[
  What the fleet knows about one model. Every script of the limiter starts with this file, and KEYS[1] holds the state,
  as MessagePack because JSON would round the clocks. Times are in epoch milliseconds, and come from the caller.

  Spacing calls (acquire-call.lua)
    clocks       { requests, tokens, pace }: when each limit next has room. A call moves them on by what it costs
    batchCostMs  How far the latest call of a batch moved them
    nextAt       The opening that a waiting task has already been told of
    lines        By lane, when its line of waiting tasks ends
    keptUntil    Until then, one unit of concurrency is kept for a single run
    recountUntil Until then, calls in flight may be missing from an emptied Redis
    latencyMs    The usual length of a call

  Known limits (known-limits.lua)
    stated       { requests?, tokens? }, each { limit, mostLeft, longestResetMs, readings } from the provider's headers
    usage        { calls, estimated, used }: the mean tokens of recent calls, as estimated and as reported
    owedTokens   Used, and not yet charged to the clock. Negative when too much was charged

  The learned pace (learned-pace.lua)
    askedAt      The latest request for a permit
    rampFrom     `accepted` when a batch began to call, or began again
    accepted     Calls sent and not refused
    marks        Oldest first, { at, accepted, endsPause? }: `accepted` as it stood now and then in the last minute
    pace         Absent until a pause has given a measurement
      measuredMs   The time per accepted call that was measured
      gapMs        The time to leave between calls at first
      from         When that was, and so when it began to shrink
      trustMs      How long it takes to halve

  Stray 429s (strays.lua)
    strays
      tolerance    How many may be overlooked now
      erraticUntil Until then, that is many
      suspicion    That 429s come at random. It last rose at `weighedAt`, and `gapMs` is the slowest pace refused

  Pauses (pauses.lua)
    pause        The latest, which may be over
      since        Its first 429
      endsAt       When a call may try again. If that one is refused too, the same pause is extended
      refusals     How many such tries have failed
      scoutMs      For how long the first call afterwards goes alone
      accepted     `accepted` as it stood, to tell whether any call has got through since
      longestMs    The longest pause within a minute, which ended at `longestAt`
      callingSince When the calls that led to it began. They went at `earlierPace`, which had come to `refusedGapMs`,
                   and `wasTesting` says whether that was faster than measured

  Outages (report-call.lua)
    failures     In a row
    down         { code, since, everyMs, probeAt }
]=]
local MINUTE_MS = 60000
local STATE_LIFE_MS = 60 * MINUTE_MS

local stored = redis.call("GET", KEYS[1])
local state = stored and cmsgpack.unpack(stored)
  or {
    clocks = { requests = 0, tokens = 0, pace = 0 },
    batchCostMs = 0,
    nextAt = 0,
    lines = {},
    keptUntil = 0,
    recountUntil = 0,
    stated = {},
    usage = { calls = 0, estimated = 1, used = 1 },
    owedTokens = 0,
    accepted = 0,
    marks = {},
    strays = { tolerance = 1, suspicion = 0, weighedAt = 0, gapMs = 0, erraticUntil = 0 },
    askedAt = 0,
    failures = 0,
  }

local function saveState() redis.call("SET", KEYS[1], cmsgpack.pack(state), "PX", STATE_LIFE_MS) end

local function clamp(value, least, most) return math.max(least, math.min(value, most)) end
