-- string
return {('hello'):sub(2, 4), ('hello'):sub(-3), ('hello'):sub(0), ('hello'):sub(4, 2), ('hello'):sub(-100, 100), ('hello'):sub(2.9, -2), string.sub(12345, 2, 3), ('x'):sub('1')}
return {('héllo'):upper(), ('HÉ'):lower(), ('abc'):reverse(), ('ab'):rep(3), ('ab'):rep(0), ('ab'):rep(-1), ('a\0'):len()}
return {('abc'):byte(), ('abc'):byte(-1), ('abc'):byte(10), ('abc'):byte(0), ('abc'):byte(1, -1)}
return {string.char(), string.char(0, 65, 255)}
return string.char(256)
return string.rep()
return ('x'):rep({})
return {pcall(string.rep)}
local t = {rep = string.rep} return t:rep(2)
return ('x'):rep(9000):byte(1, -1)
return {string.format('%d %5d %-5d| %05d %+d % d %.3d %i', 1, 2, 3, 4, 5, 6, 7, 8), string.format('%d %d %d %d', 3.9, -3.9, '12', 2^53), string.format('%d', 1e30)}
return {string.format('%x %X %#x %#x %08x %#08x %o %#o %u', 255, 255, 255, 0, 255, 255, 8, 8, 3), string.format('%x %x', -1, 2^63), string.format('%c%c%5c', 65, 200, 66), string.format('a%cb', 0)}
return {string.format('%f %.2f %.0f %.0f %10.3f %-10.1f| %+f %010.2f %#.0f', 1.5, 2.675, 0.5, 1.5, math.pi, 1, 1, -3.5, 2), string.format('%.0f %.f %5.f', 1e20, 2, 3)}
return {string.format('%g %g %g %g %g %G %.3g %.17g %.0g %#g %10g', 100000, 1000000, 0.0001, 0.00001, 123456789, 1e-10, 1234.5, 0.1, 25, 1, 0.5), string.format('%e %.2E %.0e', 12345.678, 0.00012, 5)}
return string.format('%f %5g %E %+f %05f', 1/0, -1/0, 1/0, 1/0, 1/0)
return {string.format('%s %s %5s %-5s| %.2s %5.1s %%', 'a', 1/3, 'é', 'b', 'abc', 'xyz'), string.format('%s', 'a\0b'), #string.format('%s', ('a\0'):rep(60)), string.format('%q', 'a"b\\\n\r\0\1é')}
return string.format('%d')
return string.format('%d', 'x')
return string.format('%s', nil)
return string.format('%s', {})
return string.format('%y', 1)
return string.format('%100d', 1)
return string.format('%------d', 1)
return {{('hello'):find('l')}, {('hello'):find('l', 4)}, {('hello'):find('l', -2)}, {('a.b'):find('.', 1, true)}, {('abc'):find('')}, {('abc'):find('', 10)}, {('abc'):find('x')}, {('abc'):find('(b)(c)')}, {('abc'):find('^b')}, {('abc'):find('^b', 2)}, {('a\0b'):find('\0b')}}
return {{('key:12:x'):match('^(%a+):(%d+):(.*)$')}, ('  pad  '):match('^%s*(.-)%s*$'), {('abc'):match('()b()')}, ('f(a(b)c)d'):match('%b()'), ('THE (quick) fox'):match('%f[%a]%l+'), ('abab'):match('(ab)%1'), ('a$b'):match('a$b'), ('a^'):match('a^'), ('a]-'):match('[]-]+'), ('a-z'):match('[a%-z]+'), ('x\0'):match('%z'), ('ab'):match('a?b?c?'), ('bull:q:1'):match('.*:(.*)'), ('^'):match('[%^]'), ('a]'):match('[^]]')}
local r = {} for _, c in ipairs{'a', 'c', 'd', 'l', 'p', 's', 'u', 'w', 'x', 'z', 'A', 'S', 'W', 'g', '.'} do local n = 0 for b = 0, 255 do if string.char(b):find('%' .. c) then n = n + b + 1 end end r[#r+1] = n end return r
local r = {} for k, v in ('a=1, b=2'):gmatch('(%w+)=(%w+)') do r[#r+1] = k .. v end for w in ('a,b,,c'):gmatch('[^,]*') do r[#r+1] = w end for w in ('^a^a'):gmatch('^a') do r[#r+1] = w end return r
return {{('hello'):gsub('l', 'L')}, {('hello'):gsub('l', 'L', 1)}, {('hello'):gsub('', '-')}, {('abc'):gsub('%w', '%0%0')}, {('a b'):gsub('(%w) (%w)', '%2 %1%%')}, {('abc'):gsub('^.', '')}, {('abc'):gsub('b*', 'x')}, {('abc'):gsub('()', '%1')}, {('abc'):gsub('.', {a = 1, b = false})}, {('abc'):gsub('.', function(c) if c ~= 'b' then return c:upper() end end)}, {('a'):gsub('a', 1.5)}, {('a'):gsub('a', '%')}, {('a'):gsub('a', '%x')}, {('a'):gsub('a', 'b', 0)}}
return ('a'):gsub('a', '%2')
return ('a'):gsub('a', true)
return ('a'):gsub('a', function() return {} end)
return ('a'):find('[a')
return ('a'):find('a%')
return ('a'):find('(a')
return ('a'):match('a)')
return ('a'):find('%1')
return ('a'):find('%f')
return ('a'):find('%b')
return ('a'):find(('()'):rep(33))
-- table
local t = {1, 2} table.insert(t, 3) table.insert(t, 1, 0) table.insert(t, 3, 9) return {t, table.remove(t), table.remove(t, 1), tostring((table.remove(t, 9))), tostring((table.remove({}))), table.getn(t), table.maxn({1, [7.5] = 1})}
table.insert({}, 1, 2, 3)
table.insert(nil, 1)
return {table.concat({1, 2.5, 'x', 1/3}, ', '), table.concat({}), table.concat({1, 2, 3}, '-', 2), table.concat({1, 2, 3}, '-', 2, 2), table.concat({1, 2}, 0)}
return table.concat({1, {}})
return table.concat({1}, '', 1, 2)
local t = {5, 2, 8, 1, 9, 3} table.sort(t) local s = {'b', 'a', 'C', 'aa', ''} table.sort(s) local d = {1, 2, 3} table.sort(d, function(a, b) return a > b end) return {t, s, d}
local r = {} for n = 1, 40 do local t = {} for i = 1, n do t[i] = {key = i * 7 % 5, i} end table.sort(t, function(a, b) return a.key < b.key end) for i = 1, n do t[i] = t[i][1] end r[n] = table.concat(t, ' ') end return r
table.sort({1, 'a', 2})
table.sort({1, 2, 3, 4, 5}, function() return true end)
table.sort({1, 1, 1, 1, 1}, function(a, b) return a <= b end)
local n = 0 table.foreach({a = 1, 2}, function(k, v) n = n + v end) return {n, table.foreachi({5, 6}, function(i, v) if i == 2 then return v end end)}
-- math
return {math.floor(-1.5), math.ceil(1.2), math.abs(-3), math.max(1, 5, '7'), math.min(2, -1), math.fmod(-7, 3), math.pow(2, 8), math.sqrt(81), math.floor('3.7'), math.ldexp(1, 4), tostring(math.huge), tostring(math.pi), tostring(math.ceil(-0.5))}
local r = {} for _, name in ipairs{'exp', 'log', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'tanh', 'deg', 'rad'} do r[#r+1] = tostring(math[name](0.7)) end return r
local r = {} for i = 0, 22 do r[#r+1] = math.floor(math.log10(10^i)) end for i = 0, 62 do r[#r+1] = math.floor(math.log(2^i) / math.log(2)) end return r
local a, b = math.modf(-3.25) local c, d = math.frexp(10) return {a, tostring(b), tostring(c), d, tostring(math.atan2(1, 2))}
return math.floor(nil)
return math.max()
math.randomseed(42) return {tostring(math.random()), math.random(100), math.random(-5, 5), math.random(1000000)}
math.randomseed(-7) return {math.random(1000), math.random(1000)}
math.randomseed(1712345678901) return math.random(1000)
return math.random(0)
return math.random(2, 1)
return math.random(1, 2, 3)
-- bit
return {bit.tobit(2^32 + 5), bit.tobit(2^31), bit.tobit(-1), bit.tobit(1.5), bit.tobit(2.5), bit.bnot(0), bit.band(0xff, 0x0f, '7'), bit.bor(1, 2, 4), bit.bxor(5, 1), bit.lshift(1, 31), bit.lshift(1, 33), bit.rshift(-1, 28), bit.arshift(-256, 4), bit.rol(0x12345678, 12), bit.ror(0x12345678, 12), bit.bswap(0x12345678), bit.band(1712345678901, 0xfff)}
return {bit.tohex(255), bit.tohex(-1, -4), bit.tohex(0x1234, 2), bit.tohex(1, 0), bit.tohex(1, 20), bit.tohex(65535, -2147483648)}
return bit.band(1, 'x')
return bit.bor()
-- struct
return {struct.pack('>HbB', 258, -1, 200), struct.pack('<i2I3l', -2, 65536, -5), struct.pack('>fd', 1.5, -2.25), struct.pack('sc2c0x', 'ab', 'xyz', 'all'), struct.pack('!4bi', 1, 2), struct.pack('!bd', 1, 2), struct.pack('>i16', -1), struct.pack('>L', 2^63)}
return {{struct.unpack('>HbB', '\1\2\255\200')}, {struct.unpack('<i3', '\255\255\255')}, {struct.unpack('Bc0s', '\2abcd\0')}, {struct.unpack('b', 'xyz', 2)}, {struct.unpack('!4bxi', '\1...\2\0\0\0')}, tostring((struct.unpack('>d', struct.pack('>d', 0.1)))), tostring((struct.unpack('f', struct.pack('f', 0.1)))), tostring((struct.unpack('L', ('\255'):rep(8))))}
return {struct.size('bhil'), struct.size('!bhil'), struct.size('c5 x'), struct.size('!2bd')}
return struct.pack('q', 1)
return struct.pack('i')
return struct.pack('c5', 'ab')
return struct.pack('i33', 1)
return struct.pack('!3i', 1)
return struct.pack('i99999999999', 1)
return struct.unpack('i', 'ab')
return struct.unpack('s', 'ab')
return struct.unpack('c0', 'ab')
return struct.unpack('b', 'ab', 0)
return struct.unpack('b', 'ab', -1)
return struct.unpack('bc0', '\255ab')
return struct.size('s')
return struct.size('c0')
-- cjson
return {cjson.encode({}), cjson.encode({1, 'a', true, cjson.null, {{}}}), cjson.encode({a = {b = 1}}), cjson.encode('/"\\\b\f\n\r\t\0\31\127é\255'), cjson.encode(nil), cjson.encode({[1] = 1, [4] = 4}), cjson.encode({[0] = 1}), cjson.encode({[1.5] = 1})}
return cjson.encode({0.1, 1/3, 1e14, 1e15, 1712345678901, 1712345678901234, -5, 1e-7, 3.0})
return cjson.encode({[20] = 1})
return cjson.encode({[true] = 1})
return cjson.encode(type)
return cjson.encode(1/0)
return cjson.encode()
return cjson.encode(1, 2)
local t = {} t[1] = t return cjson.encode(t)
local j = cjson.new() j.encode_sparse_array(true) j.encode_number_precision(3) j.encode_invalid_numbers('null') local a = j.encode({{[20] = 1}, 3.14159, 1234, 1/0}) j.encode_invalid_numbers(true) return {a, j.encode({1/0, -1/0, 0/0}), cjson.encode(3.14159), j.null == cjson.null}
local j = cjson.new() return {{j.encode_sparse_array()}, {j.encode_sparse_array('on', 3, 4)}, j.encode_max_depth(), j.decode_max_depth(5), j.encode_number_precision(), j.encode_keep_buffer(), tostring(j.encode_invalid_numbers()), j.encode_invalid_numbers('null'), j.decode_invalid_numbers(), j._VERSION}
return cjson.encode_max_depth(0)
return cjson.encode_max_depth(1, 2)
return cjson.encode_number_precision(15)
return cjson.encode_keep_buffer('maybe')
local j = cjson.new() j.encode_max_depth(1) j.decode_max_depth(1) return {select(2, pcall(j.encode, {{}})), select(2, pcall(j.decode, ' [ {} ]'))}
local t = cjson.decode(' {"a": [1, 2.5, -3e2, true, false, null, "x"], "b": {}, "b": 2, "": 0} ') return {cjson.encode(t.a), t.b, t[''], t.a[6] == cjson.null}
return {cjson.decode('"\\u00e9\\u20ac\\ud83d\\ude00\\u0000\\/\\n\\ufffd"'), cjson.decode('"raw\n\255"'), cjson.decode(12), cjson.decode('""')}
local r = {} for _, s in ipairs{'', '{', '[', '[1', '[1,]', '[1 2]', '{"a"}', '{"a":}', '{"a":1,}', '{1:2}', '{"a":1 "b"}', '1 2', '"abc', '"a\\', '"\\x"', '"\\u12"', '"\\ud83d"', '"\\ude00\\ud83d"', '"\\ud83d\\u0041"', 'tru', 'nul', 'truex', '-', '+', '+1', '.5', '1.', '1e', '007', '0x1F', 'inf', '-Infinity', 'nan', 'NaN', 'in', "'a'", '\0a', 'a\0', '12\0x', ']', '[,]', ':', '"ab\0c"'} do local ok, v = pcall(cjson.decode, s) r[#r+1] = tostring(v) end return r
local j, r = cjson.new(), {} j.decode_invalid_numbers(false) for _, s in ipairs{'+1', '007', '-01', '0x1F', 'inf', '-inf', 'nan', '0.5', '-0.5e1', '0'} do local ok, v = pcall(j.decode, s) r[#r+1] = tostring(v) end return r
return cjson.decode(('['):rep(1001))
return cjson.decode(nil)
-- cmsgpack
return cmsgpack.pack(0, 127, 128, 255, 256, 65535, 65536, 2^32 - 1, 2^32, 2^53, -1, -32, -33, -128, -129, -32768, -32769, -2^31, -2^31 - 1, -2^63, 2^63, 2^64, 0.5, 0.1, 1/0, 1e300, true, false, nil, type, cjson.null)
local r = {} for _, n in ipairs{0, 15, 16, 31, 32, 255, 256, 65535, 65536} do local t = {} for i = 1, math.min(n, 256) do t[i] = 1 end r[#r+1] = cmsgpack.pack(('x'):rep(n)):sub(1, 6) .. cmsgpack.pack(t):sub(1, 6) end return r
local m = {} for i = 1, 16 do m['k' .. i] = i end return {cmsgpack.pack({}), cmsgpack.pack({a = {1}}), cmsgpack.pack({[2] = 1}), cmsgpack.pack({[0] = 1}), cmsgpack.pack(m):sub(1, 3), cmsgpack.unpack(cmsgpack.pack(m)).k16}
local t = {} t[1] = t return cmsgpack.pack(t)
local r = {cmsgpack.unpack(cmsgpack.pack(127, 128, 256, 65536, 2^32, -1, -33, -129, -32769, -2^31 - 1, 0.5, 0.1, ('x'):rep(40), true, false))} for i, v in ipairs(r) do r[i] = tostring(v) end return r
local t = cmsgpack.unpack('\222\0\3\161a\192\161b\203\66\120\234\175\215\227\80\0\161c\220\0\3\192\1\192') return {tostring(t.a), tostring(t.b), tostring(t.c[1]), t.c[2], cjson.encode(t.c)}
return {tostring(cmsgpack.unpack('\207' .. ('\255'):rep(8))), cmsgpack.unpack('\219\0\0\0\1a'), cmsgpack.unpack('\221\0\0\0\1\5'), cmsgpack.unpack('\223\0\0\0\1\1\2'), select('#', cmsgpack.unpack(''))}
local s = cmsgpack.pack(1, 'two', 3) return {{cmsgpack.unpack_one(s)}, {cmsgpack.unpack_one(s, 1)}, {cmsgpack.unpack_one(s, 5)}, {cmsgpack.unpack_one(s, 6)}, {cmsgpack.unpack_limit(s, 2)}, {cmsgpack.unpack_limit(s, 9, 1)}, {cmsgpack.unpack_limit(s, 0)}, {cmsgpack.unpack_limit(s, 0, 1)}}
return cmsgpack.pack()
return cmsgpack.unpack('\146\1')
return cmsgpack.unpack('\221\255\255\255\255')
return cmsgpack.unpack('\196\1a')
return cmsgpack.unpack('\212\0\0')
return cmsgpack.unpack('\129\192\1')
return cmsgpack.unpack_one('a', 2)
return cmsgpack.unpack_one('a', -1)
return cmsgpack.unpack(('\1'):rep(9000))
