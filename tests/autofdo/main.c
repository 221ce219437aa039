// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv)
{
	_exit(work(atoi(argv[argc - 1])));
}
