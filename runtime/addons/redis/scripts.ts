/** The Lua that the store runs. Each script is atomic. */

// Expiry goes by Redis's clock, so the instances' clocks need not agree.
const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000`;

// A member's score is when it expires.
const SWEEP = `${NOW}
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)`;

export const ADD = `${SWEEP}
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
if redis.call('PTTL', KEYS[1]) < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
return redis.call('ZCARD', KEYS[1])`;

export const REMOVE = `${SWEEP}
return redis.call('ZREM', KEYS[1], ARGV[1])`;

export const MEMBERS = `${SWEEP}
return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', '+inf', 'LIMIT', 0, ARGV[1])`;

// A ledger is two keys: a hash of each key's size, with their total under '', and a set of the same keys by expiry.
const UNCOUNT = `
local function uncount(sizes, expiries, key)
  local bytes = redis.call('HGET', sizes, key)
  if not bytes then return end
  redis.call('HDEL', sizes, key)
  redis.call('ZREM', expiries, key)
  if redis.call('HINCRBY', sizes, '', '-' .. bytes) <= 0 then redis.call('DEL', sizes, expiries) end
end`;

// For scripts whose KEYS are the key and its ledger, and whose first argument is the bound.
// Each key counts 512 bytes beside its value: for its name, its entries here, and its places in the sets that list it.
const LEDGER = `${NOW}${UNCOUNT}
local key, sizes, expiries, most = KEYS[1], KEYS[2], KEYS[3], tonumber(ARGV[1])
local function sizeOf(field) return tonumber(redis.call('HGET', sizes, field)) or 0 end
local function growth(length) return length + 512 - sizeOf(key) end
local function sweep(count)
  local expired = redis.call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', 0, count)
  for _, each in ipairs(expired) do uncount(sizes, expiries, each) end
  return #expired > 0
end
local function fits(length, bound)
  while sizeOf('') + growth(length) > bound do
    if not sweep(100) then return false end
  end
  return true
end
local function count(length)
  sweep(4)
  local ttl = redis.call('PTTL', key)
  redis.call('HINCRBY', sizes, '', growth(length))
  redis.call('HSET', sizes, key, length + 512)
  redis.call('ZADD', expiries, now + ttl, key)
  if redis.call('PTTL', sizes) < ttl then
    redis.call('PEXPIRE', sizes, ttl)
    redis.call('PEXPIRE', expiries, ttl)
  end
end
local function refusal() return redis.error_reply('The records would take more than recordBytes, which is ' .. ARGV[1]) end`;

// Small records may go a quarter past the bound, so that large results do not keep out sessions and leases.
export const SET = `${LEDGER}
if not fits(#ARGV[2], #ARGV[2] <= 2048 and 1.25 * most or most) then return refusal() end
redis.call('SET', key, ARGV[2], 'PX', ARGV[3])
count(#ARGV[2])`;

// Compare-and-swap: sets the key only if it still holds the value that was read.
// A change that adds little, such as the failure of a task whose result did not fit, may pass the bound by a half.
// It also begins with a write that changes nothing, since a full Redis lets a script write on once it has begun to.
export const SWAP = `${LEDGER}
if redis.call('GET', key) ~= ARGV[2] then return 0 end
local isSmall = #ARGV[3] - #ARGV[2] <= 1024
if #ARGV[3] > #ARGV[2] and not fits(#ARGV[3], isSmall and 1.5 * most or most) then return refusal() end
if isSmall then redis.call('RENAMENX', key, key) end
redis.call('SET', key, ARGV[3], unpack(ARGV, 4))
count(#ARGV[3])
return 1`;

// KEYS: the key, the length of its history, and both ledgers.
export const DELETE = `${UNCOUNT}
redis.call('DEL', KEYS[1], KEYS[2])
uncount(KEYS[3], KEYS[4], KEYS[1])
uncount(KEYS[5], KEYS[6], KEYS[1])`;

// KEYS[4] has the history's length. Histories that are due to expire first make room, and their lengths go with them.
export const KEEP_AND_PUBLISH = `${LEDGER}
local channel, message, ttl, longest, prefix = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5]), ARGV[6]
local messages = redis.call('RPUSH', key, message)
local length = #message + (messages > 1 and tonumber(redis.call('GET', KEYS[4])) or 0)
while messages > 1 and length > math.min(longest, most) do
  length = length - #redis.call('LPOP', key)
  messages = messages - 1
end
redis.call('PEXPIRE', key, ttl)
redis.call('SET', KEYS[4], length, 'PX', ttl)
uncount(sizes, expiries, key)
while not fits(length, most) do
  local first = redis.call('ZRANGE', expiries, 0, 0)[1]
  if not first then break end
  redis.call('DEL', first, prefix .. '#length:' .. first:sub(#prefix + 1))
  uncount(sizes, expiries, first)
end
count(length)
return redis.call('PUBLISH', channel, message)`;
