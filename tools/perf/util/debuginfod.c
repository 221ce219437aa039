// SPDX-License-Identifier: GPL-2.0
#include "debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <elfutils/debuginfod.h>
#include <linux/string.h>

#include "build-id.h"
#include "debug.h"
#include "dso.h"
#include "vdso.h"

#ifdef LIBDEBUGINFOD_DLOPEN
#define load_library()	dlopen("libdebuginfod.so.1", RTLD_LAZY)
#define function(name)	((typeof(name) *)dlsym(load_library(), #name))
#else
#define load_library()	true
#define function(name)	name
#endif

/* Returns a file descriptor, or a negative error number. */
static int query(enum debuginfod_file file, const char *sbuild_id, const char *source, char **path)
{
	const unsigned char *id = (const unsigned char *)sbuild_id;
	debuginfod_client *client;
	int fd;

	if (!load_library())
		return -ELIBACC;

	client = function(debuginfod_begin)();
	if (!client)
		return -ENOMEM;

	if (file == DEBUGINFOD_FILE__SOURCE)
		fd = function(debuginfod_find_source)(client, id, 0, source, path);
	else if (file == DEBUGINFOD_FILE__EXECUTABLE)
		fd = function(debuginfod_find_executable)(client, id, 0, path);
	else
		fd = function(debuginfod_find_debuginfo)(client, id, 0, path);
	function(debuginfod_end)(client);
	return fd;
}

/* Old recordings pad a short build ID, which is whole words long, with zeros. */
static bool remove_padding(const char *sbuild_id, char unpadded[SBUILD_ID_SIZE])
{
	size_t len = SBUILD_ID_SIZE - 1;

	if (strlen(sbuild_id) != len)
		return false;

	while (len > 8 && !strncmp(sbuild_id + len - 8, "00000000", 8))
		len -= 8;
	strlcpy(unpadded, sbuild_id, len + 1);
	return sbuild_id[len];
}

char *debuginfod__fetch(enum debuginfod_file file, const char *sbuild_id, const char *source)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	static bool warned, timed_out;
	char msg[STRERR_BUFSIZE], unpadded[SBUILD_ID_SIZE];
	char *path = NULL;
	int fd;

	if (!urls || !*urls || timed_out)
		return NULL;

	fd = query(file, sbuild_id, source, &path);
	if (fd == -ENOENT && remove_padding(sbuild_id, unpadded))
		fd = query(file, unpadded, source, &path);
	if (fd < 0 && fd != -ENOENT && !warned) {
		pr_warning("Cannot download from DEBUGINFOD_URLS: %s\n",
			   str_error_r(-fd, msg, sizeof(msg)));
		warned = true;
	}
	/* Do not wait again for each DSO. */
	if (fd == -ETIME)
		timed_out = true;

	pr_debug("debuginfod: build ID %s: %s\n", sbuild_id, fd < 0 ? "not found" : path);
	if (fd < 0)
		return NULL;

	close(fd);
	return path;
}

bool dso__fetch(struct dso *dso, enum debuginfod_file file, char *path, size_t size)
{
	char sbuild_id[SBUILD_ID_SIZE];
	char *download;

	if (dso__kernel(dso) || dso__is_kmod(dso) || dso__is_vdso(dso) || !dso__has_build_id(dso))
		return false;

	build_id__snprintf(dso__bid(dso), sbuild_id, sizeof(sbuild_id));
	download = debuginfod__fetch(file, sbuild_id, NULL);
	if (!download)
		return false;

	strlcpy(path, download, size);
	free(download);
	return true;
}
