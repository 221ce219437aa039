// SPDX-License-Identifier: GPL-2.0
/*
 * trace-load COUNT RATE REPORT: cause COUNT kmem:kmalloc events, RATE a second.
 * REPORT gets the CPU seconds that those calls took more than calls without an
 * event, and those of the whole process.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <time.h>

/* More than UIO_FASTIOV, so that the kernel allocates its copy. */
#define NR_VECTORS	9
/* Calls without an event are timed alongside, because a machine's speed drifts. */
#define CALLS_PER_CONTROL	4

static double now(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec + ts.tv_nsec / 1e9;
}

static double time_writev(int fd, int nr_vectors)
{
	static const struct iovec vectors[NR_VECTORS];
	double start = now(CLOCK_THREAD_CPUTIME_ID);

	if (writev(fd, vectors, nr_vectors) < 0)
		exit(1);
	return now(CLOCK_THREAD_CPUTIME_ID) - start;
}

int main(int argc, char **argv)
{
	int fd = open("/dev/null", O_WRONLY);
	double next = 0, inside = 0;
	FILE *report;

	if (argc != 4 || fd < 0)
		return 2;
	prctl(PR_SET_PDEATHSIG, SIGKILL);

	for (long left = atol(argv[1]), rate = atol(argv[2]); left > 0; left--) {
		double time;

		while ((time = now(CLOCK_MONOTONIC)) < next)
			;
		/* After being preempted, carry on at the same rate, not in a burst. */
		next = (time - next > 0.001 ? time : next) + 1.0 / rate;

		inside += time_writev(fd, NR_VECTORS);
		if (left % CALLS_PER_CONTROL == 0)
			inside -= CALLS_PER_CONTROL * time_writev(fd, NR_VECTORS - 1);
	}

	report = fopen(argv[3], "w");
	if (!report)
		return 1;
	fprintf(report, "%f %f\n", inside, now(CLOCK_PROCESS_CPUTIME_ID));
	return fclose(report);
}
