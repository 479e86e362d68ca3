/* Finding the program, spelling its arguments, and running it in a job. */
#include "sandbox/windows/launcher/launcher.h"

static wchar_t *repeat(wchar_t *end, wchar_t character, size_t count)
{
    return wmemset(end, character, count) + count;
}

/* The C runtime's rule: backslashes are plain, unless a quote follows them. */
static wchar_t *append_word(wchar_t *end, const wchar_t *word)
{
    /* A runtime may expand a bare wildcard or brace. */
    if (*word && !wcspbrk(word, L" \t\n\v\"*?[{'"))
        return wcscpy(end, word) + wcslen(word);
    *end++ = L'"';
    for (;; word++) {
        size_t backslashes = wcsspn(word, L"\\");
        word += backslashes;
        if (!*word) {
            end = repeat(end, L'\\', 2 * backslashes);
            return repeat(end, L'"', 1);
        }
        end = repeat(end, L'\\', *word == L'"' ? 2 * backslashes + 1 : backslashes);
        *end++ = *word;
    }
}

static wchar_t *command_line(const wchar_t *program, wchar_t *const *arguments)
{
    size_t room = wcslen(program) + 3;
    for (wchar_t *const *word = arguments; *word; word++)
        room += 2 * wcslen(*word) + 3;
    wchar_t *line = allocate(room * sizeof *line), *end = append_word(line, program);
    for (; *arguments; arguments++)
        end = append_word(repeat(end, L' ', 1), *arguments);
    if (end - line >= MAX_TEXT)
        quit(STATUS_NOT_STARTED, L"the command line is longer than Windows allows");
    return line;
}

/* On PATH only: Windows would look in the working directory first. */
static const wchar_t *find_program(const wchar_t *name)
{
    static wchar_t folders[MAX_TEXT], program[MAX_TEXT];
    bool is_path = wcspbrk(name, L"\\/:");
    if ((!is_path && !GetEnvironmentVariableW(L"PATH", folders, MAX_TEXT)) ||
        !SearchPathW(is_path ? L"." : folders, name, L".exe", MAX_TEXT, program, NULL))
        quit(STATUS_NOT_FOUND, L"%ls: command not found", name);
    const wchar_t *extension = wcsrchr(program, L'.');
    if (extension &&
        (_wcsnicmp(extension, L".bat", 4) == 0 || _wcsnicmp(extension, L".cmd", 4) == 0))
        quit(STATUS_NOT_EXECUTABLE,
             L"%ls is a batch file, whose arguments cmd.exe would read as commands; if that is "
             L"meant, run cmd /c",
             name);
    return program;
}

/* Only the launcher holds the job, so it ends every process however the launcher ends. */
static HANDLE job_new(void)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
    };
    HANDLE job = CreateJobObjectW(NULL, NULL);
    check(job && SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits,
                                         sizeof limits),
          L"make", L"a job object");
    return job;
}

/* The places stay pinned until this returns. */
static void job_end(HANDLE job)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION account;
    TerminateJobObject(job, STATUS_NOT_STARTED);
    while (QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &account,
                                     sizeof account, NULL) &&
           account.ActiveProcesses > 0)
        Sleep(1);
}

/* An open handle keeps its rights under any token, so only the standard three are passed on. */
static STARTUPINFOEXW startup_with_streams(void)
{
    static const DWORD kinds[] = { STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE };
    static HANDLE streams[ARRAYSIZE(kinds)];
    for (size_t i = 0; i < ARRAYSIZE(kinds); i++) {
        HANDLE self = GetCurrentProcess(), own = GetStdHandle(kinds[i]);
        if (!own || own == INVALID_HANDLE_VALUE)
            own =
                CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
        check(own != INVALID_HANDLE_VALUE &&
                  DuplicateHandle(self, own, self, &streams[i], 0, true, DUPLICATE_SAME_ACCESS),
              L"pass on", L"a standard stream");
    }
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW startup = { .StartupInfo = { .cb = sizeof startup,
                                                .dwFlags = STARTF_USESTDHANDLES,
                                                .hStdInput = streams[0],
                                                .hStdOutput = streams[1],
                                                .hStdError = streams[2] },
                               .lpAttributeList = allocate(size) };
    check(InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size) &&
              UpdateProcThreadAttribute(startup.lpAttributeList, 0,
                                        PROC_THREAD_ATTRIBUTE_HANDLE_LIST, streams, sizeof streams,
                                        NULL, NULL),
          L"list", L"the standard streams");
    return startup;
}

/* Unless its desktop is named, a restricted process may fail with STATUS_DLL_INIT_FAILED. */
static wchar_t *own_desktop(void)
{
    static wchar_t station[MAX_PATH], desktop[MAX_PATH];
    check(GetUserObjectInformationW(GetProcessWindowStation(), UOI_NAME, station, sizeof station,
                                    NULL) &&
              GetUserObjectInformationW(GetThreadDesktop(GetCurrentThreadId()), UOI_NAME, desktop,
                                        sizeof desktop, NULL),
          L"name", L"the desktop");
    return text_format(L"%ls\\%ls", station, desktop);
}

/* The command shares the console, gets Ctrl-C too, and decides what comes of it. */
static BOOL WINAPI outlast_interrupt(DWORD event)
{
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

DWORD command_run(HANDLE token, wchar_t *const *words)
{
    const wchar_t *program = find_program(words[0]);
    wchar_t *line = command_line(program, words + 1);
    HANDLE job = job_new();
    STARTUPINFOEXW startup = startup_with_streams();
    startup.StartupInfo.lpDesktop = own_desktop();
    SetConsoleCtrlHandler(outlast_interrupt, true);
    PROCESS_INFORMATION child;
    /* Suspended, so that it can start nothing before it is in the job. */
    if (!CreateProcessAsUserW(token, program, line, NULL, NULL, true,
                              CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT, NULL, NULL,
                              &startup.StartupInfo, &child))
        quit_for_error(STATUS_NOT_EXECUTABLE, GetLastError(), L"run", program);
    if (!AssignProcessToJobObject(job, child.hProcess)) {
        DWORD error = GetLastError();
        TerminateProcess(child.hProcess, STATUS_NOT_STARTED);
        quit_for_error(STATUS_NOT_STARTED, error, L"make a job of", program);
    }
    DWORD code;
    check(ResumeThread(child.hThread) != (DWORD)-1 &&
              WaitForSingleObject(child.hProcess, INFINITE) == WAIT_OBJECT_0 &&
              GetExitCodeProcess(child.hProcess, &code),
          L"wait for", program);
    job_end(job);
    return code;
}
