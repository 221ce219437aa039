// SPDX-License-Identifier: GPL-2.0
// C++ names: overloads, templates, constructors, and functions without linkage.
#define NOINLINE __attribute__((noinline))

namespace shapes {
struct Shape {
	virtual int area() const = 0;
};

struct Square : Shape {
	int side;
	NOINLINE explicit Square(int n) : side(n + 1)
	{
	}
	int area() const override
	{
		return side * side;
	}
};

template <typename T> NOINLINE T twice(T value)
{
	return value + value;
}

NOINLINE int measure(const Shape &shape)
{
	return shape.area() + 1;
}
}

int sink;

namespace {
NOINLINE int hidden(int value)
{
	return value % 3 ? value : sink / 7;
}
}

extern "C" int work(int rounds)
{
	for (int i = 0; i < rounds; i++) {
		shapes::Square square(i & 7);

		sink += shapes::measure(square) + hidden(i);
		sink += shapes::twice(i) + shapes::twice<long>(i);
	}
	return 0;
}
