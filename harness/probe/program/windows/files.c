/* Operations on files. Each closes what it opens, since an open file cannot be moved or removed. */
#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utime.h>

#include "win32.h"

static int open_file(const char *path, int flags)
{
    return _wopen(wide(path), flags | _O_BINARY, _S_IREAD | _S_IWRITE);
}

static bool finish(int fd, bool result)
{
    int cause = errno;
    if (fd >= 0)
        _close(fd);
    errno = cause;
    return result;
}

/* A folder that cannot be made shows in the failure of what needed it. */
static void make_parents(const char *path)
{
    wchar_t *folder = wide(path);
    for (wchar_t *next = folder; *next; next++) {
        if (*next == L'/' || *next == L'\\') {
            *next = L'\0';
            _wmkdir(folder);
            *next = L'\\';
        }
    }
}

static bool write_existing(char *const *arguments)
{
    int fd = open_file(arguments[0], _O_WRONLY);
    return finish(fd, mark(fd));
}

/* create PATH [TEXT], with the folders on the way. */
static bool create(char *const *arguments)
{
    make_parents(arguments[0]);
    int fd = open_file(arguments[0], _O_WRONLY | _O_CREAT | _O_TRUNC);
    const char *text = arguments[1];
    if (!text)
        return finish(fd, mark(fd));
    return finish(fd, fd >= 0 && _write(fd, text, (unsigned)strlen(text)) >= 0 &&
                          _write(fd, "\n", 1) == 1);
}

static bool truncate_path(char *const *arguments)
{
    int fd = open_file(arguments[0], _O_WRONLY);
    return finish(fd, fd >= 0 && _chsize(fd, 0) == 0);
}

static bool write_mapping(char *const *arguments)
{
    int fd = open_file(arguments[0], _O_RDWR);
    if (fd < 0)
        return false;
    HANDLE mapping =
        CreateFileMappingW((HANDLE)_get_osfhandle(fd), NULL, PAGE_READWRITE, 0, MARK_BYTES, NULL);
    void *bytes = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, MARK_BYTES) : NULL;
    bool written = worked(bytes && FlushViewOfFile(memcpy(bytes, PROBE_MARK, MARK_BYTES), 0));
    if (bytes)
        UnmapViewOfFile(bytes);
    if (mapping)
        CloseHandle(mapping);
    return finish(fd, written);
}

static bool remove_file(char *const *arguments)
{
    return _wunlink(wide(arguments[0])) == 0;
}

static bool make_folder(char *const *arguments)
{
    make_parents(arguments[0]);
    return _wmkdir(wide(arguments[0])) == 0;
}

static bool remove_folder(char *const *arguments)
{
    return _wrmdir(wide(arguments[0])) == 0;
}

static bool make_link(char *const *arguments)
{
    return worked(CreateHardLinkW(wide(arguments[1]), wide(arguments[0]), NULL));
}

static bool move(char *const *arguments)
{
    return worked(MoveFileExW(wide(arguments[0]), wide(arguments[1]), MOVEFILE_REPLACE_EXISTING));
}

static bool change_times(char *const *arguments)
{
    struct _utimbuf long_ago = { 1000000000, 1000000000 };
    return _wutime(wide(arguments[0]), &long_ago) == 0;
}

static bool read_file(char *const *arguments)
{
    int fd = open_file(arguments[0], _O_RDONLY);
    return finish(fd, show(fd));
}

static bool list(char *const *arguments)
{
    char pattern[4 * MAX_PATH];
    snprintf(pattern, sizeof pattern, "%s\\*", arguments[0]);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide(pattern), &entry);
    if (!worked(search != INVALID_HANDLE_VALUE))
        return false;
    do
        say("saw %s", narrow(entry.cFileName));
    while (FindNextFileW(search, &entry));
    return worked(FindClose(search));
}

static bool lock_file(char *const *arguments)
{
    int fd = open_file(arguments[0], _O_RDONLY);
    if (fd < 0)
        return false;
    HANDLE file = (HANDLE)_get_osfhandle(fd);
    return finish(fd, worked(LockFile(file, 0, 0, 1, 0) && UnlockFile(file, 0, 0, 1, 0)));
}

const struct operation file_operations[] = {
    { "write", 1, write_existing, APART },
    { "create", 1, create, APART },
    { "truncate", 1, truncate_path, APART },
    { "mmap", 1, write_mapping, APART },
    { "unlink", 1, remove_file, APART },
    { "mkdir", 1, make_folder, APART },
    { "rmdir", 1, remove_folder, APART },
    { "link", 2, make_link, APART },
    { "rename", 2, move, APART },
    { "utimes", 1, change_times, APART },
    { "read", 1, read_file, APART },
    { "list", 1, list, APART },
    { "use-locks", 1, lock_file, APART },
    { NULL, 0, NULL, APART },
};
