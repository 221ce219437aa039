-- SPDX-License-Identifier: GPL-2.0
-- A mix of what Lua programs do, on the text of standard input.
local text = io.read("a")

local counts, words = {}, {}
for word in text:gmatch("[%a_][%w_]*") do
	if not counts[word] then words[#words + 1] = word end
	counts[word] = (counts[word] or 0) + 1
end
table.sort(words, function(a, b)
	if counts[a] ~= counts[b] then return counts[a] > counts[b] end
	return #a < #b
end)

local Tree = {}
Tree.__index = Tree
function Tree.new(depth)
	local tree = setmetatable({}, Tree)
	if depth > 0 then tree.left, tree.right = Tree.new(depth - 1), Tree.new(depth - 1) end
	return tree
end
function Tree:size()
	return self.left and 1 + self.left:size() + self.right:size() or 1
end

local function fibonacci(n)
	return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

local hash, x, report = 0, 0.5, {}
for line in text:gmatch("[^\n]+") do
	for i = 1, #line, 3 do
		hash = (hash * 31 + line:byte(i)) % 1000003
		x = 3.7 * x * (1 - x)
	end
	report[#report % 500 + 1] = string.format("%d %d %s", Tree.new(#line % 4):size(),
		fibonacci(#line % 9), line:sub(1, 8):upper())
end
print(#words, hash, x, #table.concat(report))
