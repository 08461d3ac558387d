-- Numbers as text, and text as numbers
return {tostring(1/3), 1/3 .. '', 1e15 .. '', 1e14 .. '', 123456789012345678 .. '', 2^53 .. '', 0.1+0.2 .. '', 1e-5 .. '', 100000 .. '', 1712345678901 .. ''}
return {tostring(1/0), tostring(-1/0), 99999999999999 .. '', 99999999999999.9 .. '', -1.5 .. '', 1e100 .. '', 5e-324 .. ''}
local r = {} for _, s in ipairs{'10', '010', '0x10', '0X1f', '1e2', '1E+2', ' 5 ', '\t5\n', '5x', '', ' ', '.5', '5.', '.', '-', '+3', '- 3', '0b1', '0o7', '1_000', '1e', '0x', '0x.8', '0x1p4', 'inf', '-inf', 'Infinity', 'nan', 'infin', '1e999', '12\0', '1234567890123456789012', '-0x10', '1 2'} do r[#r+1] = tostring(tonumber(s)) end return r
return {tonumber('ff', 16), tonumber('0xff', 16), tonumber('777', 8), tonumber(' z ', 36), tonumber(101, 2), tostring(tonumber('8', 8)), tostring(tonumber('-1', 16)), tostring(tonumber('', 16)), tostring(tonumber('1.5', 16)), tonumber('10', 10)}
return {tostring(tonumber(nil)), tostring(tonumber(true)), tostring(tonumber({}))}
return tonumber()
return tonumber('1', 99)
return {'010' + 0, '0x10' * 1, '3' - '1', ' 8 ' / 2, '2' ^ '3', '7' % '4', -'2', 10 .. 20, 0010, 0xA, 1e2, .5 * 4}
return '1_0' + 1
return {-7 % 3, 7 % -3, tostring(5.5 % 2), tostring(0.3 % 0.1), tostring(1e18 % 7), 1712345678901 % 60000, tostring(5 % (1/0) ~= 5 % (1/0))}
return {2^10, 10^15, tostring(2^0.5), tostring(10^-3), 2^3^2, -2^2, tostring(1.1^50), string.format('%.17g', 10^22)}
-- Statements
local a, b = 1, 2 a, b = b, a return {a, b}
local a, b, c = 1, 2, 3 a, b, c = c, a, b return {a, b, c}
local t, i = {1, 2, 3}, 1 i, t[i] = i + 1, 20 return {i, t}
local t = {1, 2} t[1], t[2] = t[2], t[1] return t
local t, x = {} t.a, x, t.b = 1, 2 return {t.a, x, tostring(t.b)}
local a = 1 a = 2, 3 local function f() return 4, 5 end local b, c b, c = f() a, a = 6, 7 return {a, b, c}
local x = 5 local function f() return 1 end x = (f() or 2) and x return x
local function f(a, s) local k = 7 s = s .. 'x' s = (string.upper(s)) s = #s return {k, s} end return f(1, 'ab')
local function f(...) local a, b = 1, 2 a = (...) return {a, b} end return f(8, 9)
local tonumber = function(x) return tonumber(x) + 1 end return tonumber('1')
local function fact(n) if n < 2 then return 1 end return n * fact(n - 1) end return fact(10)
local r = 0 for i = '1', ARGV[2], '2' do r = r + i end return r
for i = 1, 'x' do end
for i = {}, 2 do end
for i = 1, 2, nil do end
local r = {} for i = 3, 1, -1 do r[#r+1] = i end for i = 1, 0 do r[#r+1] = 0 end for i = 0.5, 2 do r[#r+1] = tostring(i) end return r
do local a, b, c, d = 1, 2, 3, 4 end local n = 0 for k, v in next, {5, 6} do n = n + v end for k in next, {5, 6} do n = n + k end return n
local function f() return function(x) return ipairs(x) end end local n = 0 for _, v in f()({1, 2}) do n = n + v end return n
local fs = {} for i = 1, 3 do local j = i * 2 fs[i] = function() return i + j end end return {fs[1](), fs[2](), fs[3]()}
local f for i = 1, 3 do if i == 2 then local kept = 'kept' f = function() return kept end break end end local a, b, c, d, e, g, h = 1, 2, 3, 4, 5, 6, 7 return f()
local i, fs = 0, {} repeat local j = i fs[#fs+1] = function() return j end i = i + 1 until j >= 2 return {fs[1](), fs[3]()}
local n = 0 while true do if false then n = 100 end n = n + 1 if n > 3 then break end end return n
local n = 0 repeat while false do end n = n + 1 until n > 3 return n
local n = 0 for _ in pairs{1, 2} do break end for _, v in ipairs{1, 2} do if false then n = 100 end n = n + v end return n
local n = 0 while false or n < 3 do n = n + 1 end while not (nil or n > 5) do n = n + 1 end return n
local n = 0 local function up() n = n + 1 end pcall(error, 'x') pcall(function() local x = nil + 1 end) up() return n
local get pcall(function() local v = 'inner' get = function() return v end error('x') end) pcall(function() local a, b = 1, 2 end) return get()
local o = {n = 1, deep = {}} function o:add(k) self.n = self.n + k return self end function o.deep.get() return 5 end return {o:add(2):add(3).n, o.deep.get()}
local function f(...) return select('#', ...), ... end return {f(), f(nil, nil), (f(1, 2)), f(1, 2)}
local function f(...) return arg.n, arg[2] end return {f(7, 8)}
return select('#', ...)
local function f() return 1, 2, 3 end local t = {1, 2, x = f()} return {#t, #{f(), f()}, #{(f())}, #{f(), x = 1}}
local t = loadstring('local function f() return 7, 8 end return {' .. ('1,'):rep(50) .. 'f()}')() return {#t, t[1], t[51], t[52]}
local t = loadstring('return {' .. ('1,'):rep(100) .. 'x = 5, y = 6}')() return {#t, t[51], t.x}
local s = 'local t = {} ' for i = 1, 400 do s = s .. 't.k' .. i .. ' = ' .. i .. '.5 ' end return loadstring(s .. 'return (t.k400 .. ""):rep(2)')()
return {[[a]], [==[b]]c]==], '\65\066\0677', '\q', "\a\b\f\v" --[[ no ]] }
-- Tables
local t = {} t[50000000] = 1 t[-1] = 2 t[0] = 3 t[1.5] = 4 local n = 0 for k, v in pairs(t) do n = n + v end return {n, #t}
local t = {} t[1000] = 1 return #t
local t = {} for i = 1, 17000 do t[#t+1] = i end table.insert(t, 5) table.remove(t, 1) local n = 0 for _, v in ipairs(t) do n = n + v end for _, v in pairs(t) do n = n + v end return {#t, n, t[16384], #table.concat(t), #cjson.decode(cjson.encode(t)), #cmsgpack.unpack(cmsgpack.pack(t)), unpack(t, 16382, 16386)}
return {#{1, nil, 3}, #{nil, nil, 3}, #{1, 2, nil}, #'a\0b', #{n = 1}}
local t = {a = 1, b = 2, 3, 4} for k in pairs(t) do t[k] = nil end return tostring(next(t))
local t, n = {1, 2, 3, a = 4, b = 5}, 0 for k, v in pairs(t) do n = n + v t[3] = nil t[2] = nil n = n + #t end return n
local t, n = {[1] = 1, [3] = 3, a = 4, b = 5}, 0 for k, v in pairs(t) do n = n + v if k == 3 then t[3] = nil table.getn(t) end end return n
local t, n = {}, 0 for i = 1, 17000 do t[i] = i end while #t > 0 do n = n + table.remove(t) end t[#t+1] = n return t
local t = {} t[nil] = 1
local t = {} t[0/0] = 1
return rawset({}, nil, 1)
-- Metatables
local mt = {__add = function(a, b) return 'add' end, __mod = function() return 'mod' end, __concat = function(a, b) return 'cat' end, __unm = function() return 'neg' end, __len = function() return 9 end, __call = function(self, x) return x end, __eq = function() return true end, __lt = function() return true end, __tostring = function() return 'me' end} local a, b = setmetatable({}, mt), setmetatable({}, mt) return {a + 1, '1' + a, 2 % a, 'x' .. 1 .. a, a .. 'x' .. 'y', -a, #a, a(5), a == b, a < b, tostring(a <= b), tostring(a)}
local log = {} local t = setmetatable({}, {__index = function(_, k) return k .. '!' end, __newindex = function(t, k, v) rawset(t, k, v * 2) end}) t.a = 2 t.a = t.a + 1 return {t.a, t.b, tostring(rawget(t, 'b'))}
local t = setmetatable({}, {__metatable = 'no'}) return {getmetatable(t), pcall(setmetatable, t, {})}
local t = {} setmetatable(t, {__index = t}) return t.x
return {tostring(getmetatable(1)), tostring(getmetatable(nil)), getmetatable('').__index == string, tostring(getmetatable(redis)), type(getmetatable(_G))}
return setmetatable({}, 1)
-- Errors
local t = nil return t.x
local t = {} return t.a.b
local t = {} t.a.b = 1
local t = {} return t[1][2]
local u return (function() return u.x end)()
return KEYS[9] .. 'x'
local n return 'a' .. n .. 'b'
local t = {} return t .. 'b'
return ('x').y.z
local n return n + 1
local t = {} return 1 - t.x
local s = 'abc' return s * 2
local t = {} return t % 2
local t = {} return -t
local s = 'x' return -s
local n return #n
local t = {} t.f()
local t = {} t:m()
local t t:m()
local t = {} t()
local n = 5 n()
return ('x'):nope()
return redis.nope()
return cjson.null.x
return cjson.null()
for x in nil do end
return 1 < '2'
return nil >= 1
return {} < {}
return tonumber(ARGV[1]) > 5
return nosuch
return nosuch(1)
return nosuch.x
x = 1
function f() end
KEYS = {}
error('plain')
error('bare', 0)
error(42)
error()
error(true)
error({err = 'CUSTOM table'})
error({})
error(redis.error_reply('MINE too'))
local function f() error('up', 2) end local ok, e = pcall(function() f() end) return e
return {select(2, pcall(error, 'a')), select(2, pcall(error, {err = 'E x'})), type(select(2, pcall(error, {})))}
return {pcall(nil)}
return {xpcall(function() error('x') end, function(e) return 'got ' .. e end)}
return {xpcall(function() return 1, 2 end, error)}
return {select(2, xpcall(function() redis.call('nope') end, function(e) return e.err end))}
assert(false)
assert(nil, 'why')
assert()
return {assert(1, 2, 3)}
local function f() return 1 + f() end return f()
local function f(n) if n == 0 then return 0 end return 1 + f(n - 1) end return f(15000)
local function f(n) if n == 0 then return 'done' end return f(n - 1) end return f(100000)
return {select(-1, 1, 2, 3), select(2, 1, 2, 3)}
return select(0)
return {select(5, 1)}
return {type(nil), type(1), type(''), type({}), type(type), type(true), type(cjson.null), type(coroutine.create(function() end)), tostring(cjson.null), _VERSION}
return type()
return ipairs(nil)
return pairs()
return {unpack({1, 2, 3}, 2), unpack({1, 2, 3}, -1, 0), unpack({1, 2, 3}, 3, 2)}
return unpack({}, 1, 8000)
return select('#', unpack({}, 1, 7997))
return {rawequal('a', 'a'), tostring(rawequal({}, {})), type(collectgarbage('count')), collectgarbage(), type(os.clock())}
-- Code as data
return {loadstring('return 1 + ...')(2), loadstring('return KEYS[1]')(), _G.ARGV[1], _G['tonumber']('4')}
return {pcall(loadstring('error("x")'))}
return {pcall(loadstring('error("x")', '=name'))}
return loadstring('error("x")')()
return select(2, loadstring('return +'))
return select(2, loadstring('x y'))
local parts, i = {'return ', '4', '2'}, 0 return load(function() i = i + 1 return parts[i] end)()
return tostring(loadstring(string.dump(function() end)))
return +
-- What is read-only, or not there
redis.call = 1
_G.x = 1
string.x = 1
rawset(_G, 'x', 1)
rawset(math, 'pi', 3)
setmetatable(_G, nil)
setmetatable(cjson, {})
getmetatable(_G).__index = {}
getmetatable('').__index = {}
getmetatable('').__index.len = nil
table.insert(table, 1)
return {type(rawget(_G, 'redis')), tostring(rawget(_G, 'io')), _G._G == _G}
local n = 0 for _ in pairs(string) do n = n + 1 end for _ in pairs(math) do n = n + 1 end for _ in pairs(redis) do n = n + 1 end for _ in pairs(table) do n = n + 1 end return n
local r = {} for _, name in ipairs{'io', 'print', 'dofile', 'loadfile', 'require', 'package', 'debug', 'getfenv', 'setfenv', 'newproxy', 'module'} do r[#r+1] = select(2, pcall(function() return _G[name] end)) end return r
return os.execute('true')
KEYS[1] = 'changed' ARGV.x = 1 setmetatable(ARGV, {__index = function() return 1 end}) return KEYS
return {KEYS, ARGV, tostring(ARGV.x), tostring(getmetatable(ARGV))}
-- Coroutines
local co = coroutine.create(function(a, b) local c = coroutine.yield(a + b) local d, e = coroutine.yield(c * 2) return d + e end) return {{coroutine.resume(co, 1, 2)}, {coroutine.resume(co, 5)}, coroutine.status(co), {coroutine.resume(co, 3, 4)}, coroutine.status(co), {coroutine.resume(co)}}
local r = {} for v in coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i) end end) do r[#r+1] = v end return r
return {coroutine.resume(coroutine.create(function() local x return x.y end))}
coroutine.wrap(function() error('inside') end)()
coroutine.wrap(function() redis.call('nope') end)()
local f = coroutine.wrap(function() end) f() f()
local outer outer = coroutine.create(function() return coroutine.status(outer), coroutine.running() == outer, coroutine.wrap(function() return coroutine.status(outer), coroutine.resume(outer) end)() end) return {tostring(coroutine.running()), coroutine.resume(outer)}
return coroutine.wrap(function() redis.call('set', KEYS[1], 'v') coroutine.yield(redis.call('get', KEYS[1])) end)()
coroutine.yield(1)
coroutine.create(1)
coroutine.resume({})
