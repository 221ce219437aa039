// SPDX-License-Identifier: GPL-2.0
/* plugins A.so B.so PROGRAM: runs each library in turn, then PROGRAM in a child. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *run(const char *path, int rounds)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*work)(int) = library ? dlsym(library, "work") : NULL;

	if (!work || work(rounds) || dlclose(library))
		exit(1);
	return work;
}

int main(int argc, char **argv)
{
	int status;

	/* The test is about the same addresses being used again. */
	if (argc != 4 || run(argv[1], 11) != run(argv[2], 23))
		return 1;

	if (!fork())
		_exit(execl(argv[3], argv[3], "37", NULL));
	return wait(&status) < 0 || status;
}
