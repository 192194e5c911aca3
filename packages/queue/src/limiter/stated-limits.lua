--[=[
  KEYS[1]  A model's state, as in acquire-call.lua

  Returns [rpm, tpm] as the provider's headers last stated them, with 0 for one that they did not.
]=]
local stored = redis.call("GET", KEYS[1])
local state = stored and cmsgpack.unpack(stored) or {}
return { state.rpm or 0, state.tpm or 0 }
