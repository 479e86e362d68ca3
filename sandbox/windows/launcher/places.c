/* From the paths that were named to the files and folders that get a mark. */
#include "sandbox/protected_names.h"
#include "sandbox/windows/launcher/launcher.h"

#define VERBATIM L"\\\\?\\"
/* No tool gives an empty folder both, so a placeholder is known even if its maker was killed. */
#define PLACEHOLDER_ATTRIBUTES (FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM)

static bool is_within(const wchar_t *path, const wchar_t *folder)
{
    size_t length = wcslen(folder);
    return wcslen(path) >= length &&
           CompareStringOrdinal(path, (int)length, folder, (int)length, true) == CSTR_EQUAL &&
           (path[length] == L'\0' || path[length] == L'\\' || folder[length - 1] == L'\\');
}

static bool is_same(const wchar_t *left, const wchar_t *right)
{
    return is_within(left, right) && is_within(right, left);
}

static bool exists(const wchar_t *path)
{
    if (GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES)
        return true;
    check(GetLastError() == ERROR_FILE_NOT_FOUND || GetLastError() == ERROR_PATH_NOT_FOUND,
          L"examine", path);
    return false;
}

static bool is_folder(const wchar_t *path)
{
    return exists(path) && (GetFileAttributesW(path) & FILE_ATTRIBUTE_DIRECTORY);
}

/* An earlier command could have made a link, to steer a grant or to slip out of a restriction. */
static wchar_t *spelling_on_disk(HANDLE handle, const wchar_t *path)
{
    static wchar_t named[MAX_TEXT], found[MAX_TEXT];
    check(GetLongPathNameW(path, named, MAX_TEXT) &&
              GetFinalPathNameByHandleW(handle, found, MAX_TEXT, FILE_NAME_NORMALIZED),
          L"resolve", path);
    const wchar_t *real = found + wcslen(VERBATIM);
    if (!is_same(named, real))
        quit(STATUS_NOT_STARTED, L"%ls leads through a link or a mapped drive, to %ls", path, real);
    return text_format(L"%ls", real);
}

/* The path as the disk spells it, as far as its first missing part. */
static wchar_t *resolve(const wchar_t *path)
{
    static wchar_t full[MAX_TEXT];
    check(GetFullPathNameW(path, MAX_TEXT, full, NULL), L"resolve", path);
    if (wcsncmp(full + 1, L":\\", 2) != 0)
        quit(STATUS_NOT_STARTED, L"%ls is not on a local drive", path);
    wchar_t *missing = NULL;
    const wchar_t *after_drive = full + wcslen(L"C:\\");
    for (wchar_t *slash; *after_drive && (slash = wcsrchr(full, L'\\'));) {
        if (slash[1] && exists(full))
            break;
        if (slash[1])
            missing = text_format(L"%ls", slash + 1);
        slash[slash < after_drive] = L'\0';
    }
    HANDLE handle = open_path(full, 0);
    check(handle != INVALID_HANDLE_VALUE, L"open", full);
    wchar_t *real = spelling_on_disk(handle, full);
    CloseHandle(handle);
    if (!missing)
        return real;
    return text_format(real[wcslen(real) - 1] == L'\\' ? L"%ls%ls" : L"%ls\\%ls", real, missing);
}

static void add(struct places *places, const struct mark *mark, wchar_t *path)
{
    if (places->count == MAX_PLACES)
        quit(STATUS_NOT_STARTED, L"more than %d paths need a capability SID", MAX_PLACES);
    HANDLE handle = open_path(path, FILE_READ_DATA | READ_CONTROL | WRITE_DAC);
    check(handle != INVALID_HANDLE_VALUE, L"change the permissions of", path);
    places->list[places->count++] =
        (struct place){ mark, spelling_on_disk(handle, path), handle, capability_for(mark, path) };
    DWORD features;
    check(GetVolumeInformationByHandleW(handle, NULL, 0, NULL, NULL, &features, NULL, 0),
          L"examine the volume of", path);
    if (!(features & FILE_PERSISTENT_ACLS))
        quit(STATUS_NOT_STARTED, L"the file system of %ls keeps no ACLs", path);
}

static bool is_listed(const struct places *places, const wchar_t *path)
{
    for (size_t i = 0; i < places->count; i++) {
        if (is_same(places->list[i].path, path))
            return true;
    }
    return false;
}

void places_add_writable(struct places *places, const wchar_t *path)
{
    wchar_t *real = resolve(path);
    if (exists(real) && !is_listed(places, real))
        add(places, &WRITABLE_MARK, real);
}

void places_add_read_only(struct places *places, const wchar_t *path)
{
    wchar_t *real = resolve(path);
    const wchar_t *outer = NULL, *inner = NULL;
    if (is_listed(places, real))
        return;
    for (size_t i = 0; i < places->count && places->list[i].mark->allows; i++) {
        const wchar_t *root = places->list[i].path;
        outer = is_within(real, root) ? root : outer;
        inner = is_within(root, real) ? root : inner;
    }
    if (!outer)
        return;
    if (inner)
        quit(STATUS_NOT_STARTED, L"" NO_REOPENING ", as %ls does in %ls", inner, real);
    if (!exists(real) && CreateDirectoryW(real, NULL))
        check(SetFileAttributesW(real, PLACEHOLDER_ATTRIBUTES), L"reserve", real);
    add(places, &READ_ONLY_MARK, real);
}

/* Where one of git's one-line files points, or NULL. A relative path starts from the folder. */
static wchar_t *read_pointer(const wchar_t *folder, const wchar_t *name, const wchar_t *prefix)
{
    static char bytes[MAX_TEXT];
    static wchar_t line[MAX_TEXT];
    wchar_t *path = text_format(L"%ls\\%ls", folder, name);
    if (!exists(path) || is_folder(path))
        return NULL;
    HANDLE file = open_path(path, GENERIC_READ);
    DWORD size = 0;
    check(file != INVALID_HANDLE_VALUE && ReadFile(file, bytes, MAX_TEXT - 1, &size, NULL), L"read",
          path);
    CloseHandle(file);
    int length = MultiByteToWideChar(CP_UTF8, 0, bytes, (int)size, line, MAX_TEXT);
    while (length > 0 && iswspace(line[length - 1]))
        length--;
    line[length] = L'\0';
    const wchar_t *target = line + wcsspn(line, L"\ufeff \t");
    if (wcsncmp(target, prefix, wcslen(prefix)) != 0)
        return NULL;
    target += wcslen(prefix);
    target += wcsspn(target, L" \t");
    if (!*target)
        return NULL;
    if (target[1] == L':' || wcsspn(target, L"\\/") == 2)
        return text_format(L"%ls", target);
    if (wcschr(L"\\/", *target))
        return text_format(L"%.2ls%ls", folder, target);
    return text_format(L"%ls\\%ls", folder, target);
}

/* Hooks and config live where a ".git" file points, and for a linked worktree one step further. */
static void protect_git_folders(struct places *places, const wchar_t *root)
{
    wchar_t *own = read_pointer(root, L".git", L"gitdir:");
    wchar_t *common = own ? read_pointer(own, L"commondir", L"") : NULL;
    /* Whoever grants the main repository means its worktrees' indexes too. */
    for (size_t i = 0; common && i < places->count && places->list[i].mark->allows; i++) {
        if (is_same(places->list[i].path, resolve(common)))
            return;
    }
    if (own)
        places_add_read_only(places, own);
    if (common)
        places_add_read_only(places, common);
}

void places_protect_names(struct places *places)
{
    static const char *const names[] = { PROTECTED_NAMES };
    for (size_t i = 0; i < places->count && places->list[i].mark->allows; i++) {
        const wchar_t *root = places->list[i].path;
        if (!is_folder(root))
            continue;
        for (size_t name = 0; name < ARRAYSIZE(names); name++)
            places_add_read_only(places, text_format(L"%ls\\%hs", root, names[name]));
        protect_git_folders(places, root);
    }
}

void places_release(struct places *places)
{
    while (places->count > 0) {
        const struct place *place = &places->list[--places->count];
        DWORD attributes = GetFileAttributesW(place->path);
        CloseHandle(place->handle);
        /* This fails if the folder holds something, or another launcher has it open. */
        if (!place->mark->allows && attributes != INVALID_FILE_ATTRIBUTES &&
            (attributes & PLACEHOLDER_ATTRIBUTES) == PLACEHOLDER_ATTRIBUTES)
            RemoveDirectoryW(place->path);
    }
}
