// SPDX-License-Identifier: GPL-2.0
/* For t-unwind-record.sh, which takes a sample at each getppid(). */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP(pointer) ({ asm volatile("" : : "r"(pointer) : "memory"); })

#if defined(LIBRARY)
int LIBRARY(void)
{
	char frame[FRAME] = { 0 };

	KEEP(frame);
	return getppid() + frame[0];
}
#elif defined(STALL)
/* Preloaded into perf: its other threads get no binary until the workload is done. */
void *elf_begin(int fd, int cmd, void *ref)
{
	void *(*real)(int fd, int cmd, void *ref) = dlsym(RTLD_NEXT, "elf_begin");

	for (int i = 0; i < 6000 && gettid() != getpid() && access("done", F_OK); i++)
		usleep(10000);
	return real(fd, cmd, ref);
}
#else
static int count;
static pid_t recorder;

void in_child(void) { getppid(); }
void in_exec(void) { getppid(); }

void *in_late_thread(void *unused)
{
	getppid();
	return NULL;
}

void in_spin(void)
{
	while (clock() < CLOCKS_PER_SEC * 4 / 10)
		for (int i = 0; i < 200000; i++)
			KEEP(&i);
}

void in_flood(void)
{
	for (int i = 1; i <= count; i++) {
		recorder = getppid();
		if (i % 64 == 0)
			usleep(i < 3000 ? 5000 : 500);
	}
}

int descend(int depth, void (*leaf)(void))
{
	char frame[300] = { 0 };

	KEEP(frame);
	depth > 1 ? descend(depth - 1, leaf) : leaf();
	return frame[0];
}

static void *start_late(void *unused)
{
	pthread_t thread;

	/* Records of this time let perf move on past the exit of the leader. */
	for (int i = 0; i < 4; i++) {
		usleep(100000);
		pthread_setname_np(pthread_self(), "waiting");
	}
	pthread_create(&thread, NULL, in_late_thread, NULL);
	pthread_join(thread, NULL);
	return NULL;
}

static void call_library(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_NOW);

	((int (*)(void))dlsym(library, name))();
	dlclose(library);
}

static void print_anonymous_kilobytes(pid_t pid)
{
	char line[256];
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%d/status", pid);
	status = fopen(line, "r");
	while (fgets(line, sizeof(line), status)) {
		if (!strncmp(line, "RssAnon:", 8))
			printf("%d\n", atoi(line + 8));
	}
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (!strcmp(argv[1], "mappings")) {
		for (int i = 0; i < 20; i++) {
			call_library("./a.so", "in_a");
			call_library("./b.so", "in_b");
			if (!fork()) {
				in_child();
				execl(argv[0], argv[0], "exec", NULL);
			}
			wait(NULL);
		}
	} else if (!strcmp(argv[1], "exec")) {
		in_exec();
	} else if (!strcmp(argv[1], "leader")) {
		pthread_create(&thread, NULL, start_late, NULL);
		pthread_exit(NULL);
	} else if (!strcmp(argv[1], "spin")) {
		descend(50, in_spin);
	} else {
		count = atoi(argv[2]);
		descend(100, in_flood);
		print_anonymous_kilobytes(recorder);
		close(creat("done", 0644));
	}
	return 0;
}
#endif
