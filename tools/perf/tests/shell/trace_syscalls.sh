#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf trace shows system calls as they happened (exclusive)

perf check feature -q libtraceevent || { echo "Skip: no libtraceevent"; exit 2; }
[ "$(id -u)" = 0 ] || { echo "Skip: tracing needs root"; exit 2; }
command -v cc > /dev/null || { echo "Skip: no C compiler"; exit 2; }

tmp=$(mktemp -d /tmp/__perf_test.trace.XXXXXX) || exit 1
trap 'rm -rf "$tmp"' EXIT
trap 'exit 1' TERM INT
export PERF_CONFIG=/dev/null
status=0

expect()
{
	grep -Eq -- "$1" "$tmp/out" && return
	echo "Didn't find '$1' in:"
	tail -n 20 "$tmp/out"
	status=1
}

# Usage: build STATEMENTS [CC_OPTION...]
build()
{
	{
		printf '#include <%s.h>\n' fcntl poll signal sys/mman sys/time unistd
		echo "void ignore(int sig) {} int main(void) { $1; return 0; }"
	} | cc -w -x c -o "$tmp/prog" "${@:2}" -
}

replay()
{
	perf trace record -o "$tmp/data" "$tmp/prog" > "$tmp/out" 2>&1 &&
	perf trace -i "$tmp/data" > "$tmp/out" 2>&1
}

build 'close(999)' && replay || exit 1
expect 'close\(fd: 999\) += -1 EBADF \(Bad file descriptor\)'

build 'lseek(open("/proc/self/mem", O_RDONLY), -8192, SEEK_SET)' && replay || exit 1
expect 'lseek\(.*\) += (-8192|0)$'

build 'signal(SIGALRM, ignore); ualarm(50000, 50000); pause()' && replay || exit 1
expect 'pause\(\) += -1 ERESTARTNOHAND \(Interrupted by a signal\)'
expect 'sigreturn\(.*\) += -1 EINTR'

build 'struct pollfd p = { 999 }; poll(&p, 1, -1); fchown(999, -1, 3000000000)' && replay || exit 1
expect 'poll\(.*(timeout_msecs: -1|nfds: 1, sigsetsize)'
expect 'fchown\(fd: 999, user: -1, group: 3000000000\)'

build 'mmap(0, 12345, PROT_READ, MAP_PRIVATE, -1, 0)' && replay || exit 1
expect 'mmap\(len: 12345, prot: READ, flags: PRIVATE, fd: -1\)'

build 'open("", O_WRONLY | O_SYNC); faccessat(AT_FDCWD, "", R_OK, AT_EACCESS)' && replay || exit 1
expect 'flags: SYNC\|WRONLY\)'
! grep -q faccessat2 "$tmp/out" || expect 'flags: EACCESS\)'

build 'symlinkat("", AT_FDCWD, "")' && replay || exit 1
expect 'symlinkat\(oldname: 0x[0-9a-f]+, newdfd: CWD, '

build 'syscall(1000, 1L, 2L)' && replay || exit 1
expect 'syscall_1000\(arg0: 0x1, arg1: 0x2, .*\) += -1 ENOSYS'

if [ "$(uname -m)" = x86_64 ] &&
   build 'execlp("sh", "sh", "-c", "(umask 123); exit 0", 0)' -m32 2> /dev/null && "$tmp/prog"; then
	replay || exit 1
	expect ' prog/[0-9]+ mmap2\('
	expect ' sh/[0-9]+ umask\(mask: 83\)'
else
	echo "Left out: no 32-bit programs"
fi

perf trace -e umask -- sh -c '
	(until grep -q "^State:.T" /proc/$$/status; do :; done; sleep 0.2; kill -CONT $$) &
	kill -STOP $$; umask 123' 2> "$tmp/out"
expect 'umask\(mask: 83\)'

build 'dup2(2, 7); dup2(2, 8); fcntl(8, F_SETFD, FD_CLOEXEC);
       fcntl(7, F_GETFD); fcntl(8, F_GETFD)' && replay || exit 1
expect 'fcntl\(fd: 8, cmd: SETFD, arg: CLOEXEC\)'
expect 'fcntl\(fd: 7, cmd: GETFD\) += 0$'
expect 'fcntl\(fd: 8, cmd: GETFD\) += CLOEXEC$'

build 'fork()' && replay || exit 1
expect 'clone\(.*flags: CHILD_CLEARTID\|CHILD_SETTID\|0x[0-9a-f]+,'

build 'siginfo_t i; fork() && waitid(0, 0, &i, 4 /* WEXITED */)' && replay || exit 1
expect 'waitid\(.*\) += 0$'

exit $status
