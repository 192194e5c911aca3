--[=[
  KEYS[1]  A model's state: see model-state.lua

  Returns [rpm, tpm] as the provider's headers last stated them, with 0 for one that they did not.
]=]
local requests, tokens = state.stated.requests, state.stated.tokens
return { requests and requests.limit or 0, tokens and tokens.limit or 0 }
