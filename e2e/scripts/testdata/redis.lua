-- What a script returns
return {1, -1.9, 2^53, 1e30, -1e30, 0/0, 'a\0b', true, false, {}, {1, nil, 3}, type, cjson.null, {x = 1}}
return
return 1, 2
return false
return true
redis.setresp(3) return {true, false}
return {{ok = 'a\r\nb'}, {err = 'E one\ntwo'}, {ok = 1}, {err = 1}, {ok = 'x', err = 'Y z'}, {ok = 'a\0b'}}
return {err = 'word'}
return {err = ''}
return {err = '-DASH x\r\n'}
return {{double = 1.5}, {double = 1e100}, {double = 3}, {double = 1/0}, {double = -1/0}, {double = 0/0}, {double = 0.1}, {double = '1'}, {double = 1e17}}
return {{big_number = '123\r\n4'}, {big_number = 1}, {verbatim_string = {format = 'md', string = 'a'}}, {verbatim_string = {format = 'long', string = ''}}, {verbatim_string = {string = 'a'}}}
return {{map = {a = {map = {[1] = 2}}}}, {set = {a = 1}}, {map = {}}, {set = {}}, {map = 1}}
return setmetatable({}, {__index = function() error('never') end})
return {redis.error_reply('A b'), redis.error_reply('-A b'), redis.error_reply('one'), redis.error_reply(''), redis.error_reply('A b\r\n'), redis.error_reply(1), redis.error_reply(), redis.status_reply('fine'), redis.status_reply()}
-- What a script is given
redis.call('rpush', KEYS[1], 'a', 'b') return {redis.call('set', KEYS[2], 1), redis.call('get', 'none'), redis.call('lrange', KEYS[1], 0, -1), redis.call('mget', 'none', KEYS[2]), redis.call('lpop', 'none', 1), redis.call('type', KEYS[1]).ok, redis.call('incrby', KEYS[2], -5000)}
redis.call('hset', 'h', 'f', 'v') redis.call('sadd', 's', 'm') redis.call('zadd', 'z', 1.5, 'm', 'inf', 'n') local function all() return {redis.call('hgetall', 'h'), redis.call('smembers', 's'), redis.call('zscore', 'z', 'm'), redis.call('zrange', 'z', 0, -1, 'withscores'), type(redis.call('get', 'none')), #redis.call('mget', 'none')} end local two = all() redis.setresp(3) return {two, all()}
redis.setresp(3) return redis.call('info', 'keyspace').verbatim_string.format
local r = {} for i, n in ipairs{1, -1, 1.5, 1/3, 1e15, 2^53, 2^62, 2^63, 1e20, 1e21, 1e22, 1e-5, 1e-7, 1/0, -1/0, 1712345678901.5, 0.1 + 0.2, 123456789e15} do r[i] = redis.call('echo', n) end return r
local zero = 0 return redis.call('echo', -tonumber(zero))
return redis.call('set', KEYS[1], 1)
loadstring('return redis.call("set", "k", 1)')().ok = 'changed' local function f() return redis.call('set', 'k', 1) end f().ok = 'changed' return redis.call('set', 'k', 1)
-- Commands that fail
return redis.call()
return redis.pcall()
return redis.call('nope')
return redis.call('get')
return redis.call('config', 'nope')
return redis.call('config')
return redis.call('set', 'k', nil)
return redis.call('set', 'k', {})
return redis.pcall('set', 'k', true)
return redis.call('multi')
return redis.call('eval', 'return 1', 0)
return redis.call('subscribe', 'x')
redis.call('set', 'k', 'v') redis.call('lpush', 'k', 1)
redis.call('set', 'k', 'v') local e = redis.pcall('incr', 'k') return {e.err, e.ignore_error_stats_update, pcall(redis.call, 'incr', 'k')}
local call = redis.call local function f() return call('incrby', 'k', 'x') end return f()
-- Commands in a script
return {redis.call('blpop', 'none', 0), redis.call('blmove', 'none', 'to', 'left', 'left', 0), redis.call('bzpopmin', 'none', 0)}
redis.call('select', 3) redis.call('set', 'there', 1) return redis.call('dbsize')
return redis.call('exists', 'there')
return {redis.call('publish', 'c', 'm'), redis.call('ping'), #redis.call('time')}
-- The rest of the API
return {redis.sha1hex(''), redis.sha1hex('a\0b'), redis.sha1hex(1.5), redis.sha1hex({})}
return redis.sha1hex()
return {redis.LOG_DEBUG, redis.LOG_VERBOSE, redis.LOG_NOTICE, redis.LOG_WARNING, redis.REPL_NONE, redis.REPL_AOF, redis.REPL_SLAVE, redis.REPL_REPLICA, redis.REPL_ALL, redis.REDIS_VERSION:sub(1, 4), bit.rshift(redis.REDIS_VERSION_NUM, 8), redis.replicate_commands(), tostring(redis.breakpoint())}
redis.log(redis.LOG_DEBUG, 'a', 1, {}) redis.debug('x') redis.set_repl(redis.REPL_ALL)
redis.log(1)
redis.log('x', 'y')
redis.log(4, 'y')
redis.setresp()
redis.setresp(4)
redis.set_repl()
redis.set_repl(8)
return redis.acl_check_cmd('set', 'k', 'v')
return redis.acl_check_cmd('nope')
return redis.acl_check_cmd()
return redis.register_function('f', function() end)
