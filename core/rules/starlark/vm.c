#include "core/rules/starlark/vm.h"

#include <stdio.h>

#if defined(__SANITIZE_ADDRESS__) || g_macro__has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define RED_ZONE 8
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#define RED_ZONE 0
#endif

#define BLOCK_BYTES ((size_t)64 << 10)
#define MAX_MEMORY ((size_t)SL_MAX_MEMORY_MB << 20)

struct sl_block {
    struct sl_block *previous;
    _Alignas(8) char bytes[];
};

void sl_fail(sl_vm *vm, const char *format, ...)
{
    int used = vm->builtin ? snprintf(vm->failure, sizeof vm->failure, "%.64s: ", vm->builtin) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(vm->failure + used, sizeof vm->failure - used, format, arguments);
    va_end(arguments);
    longjmp(vm->on_failure, 1);
}

void sl_fail_steps(sl_vm *vm)
{
    vm->builtin = NULL;
    sl_fail(vm, "the program takes more than %d steps; shorten its loops", SL_MAX_STEPS);
}

void sl_fail_depth(sl_vm *vm)
{
    vm->builtin = NULL;
    sl_fail(vm, "code or data is nested more than %d deep; flatten it", SL_MAX_DEPTH);
}

void sl_charge(sl_vm *vm, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > MAX_MEMORY - vm->memory) {
        vm->builtin = NULL;
        sl_fail(vm, "the program needs more than %d MB of memory; build smaller values",
                SL_MAX_MEMORY_MB);
    }
    vm->memory += total;
}

static void add_block(sl_vm *vm, size_t size)
{
    sl_charge(vm, 1, size);
    struct sl_block *block = g_malloc(sizeof *block + size);
    block->previous = vm->arena.block;
    vm->arena = (struct sl_arena){ block, block->bytes, block->bytes + size };
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
}

void *sl_allocate(sl_vm *vm, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > MAX_MEMORY)
        sl_charge(vm, count, size);
    size_t padded = (total + RED_ZONE + 7) & ~(size_t)7;
    if (padded >= (size_t)(vm->arena.end - vm->arena.next))
        add_block(vm, MAX(padded, BLOCK_BYTES));
    void *memory = vm->arena.next;
    vm->arena.next += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, total);
    return memory;
}

void *sl_allocate_zeroed(sl_vm *vm, size_t count, size_t size)
{
    return memset(sl_allocate(vm, count, size), 0, count * size);
}

void sl_release(sl_vm *vm, const struct sl_arena *mark)
{
    if (vm->arena.block != mark->block)
        return;
    ASAN_POISON_MEMORY_REGION(mark->next, vm->arena.next - mark->next);
    vm->arena.next = mark->next;
}

void sl_free_arena(sl_vm *vm)
{
    while (vm->arena.block) {
        struct sl_block *previous = vm->arena.block->previous;
        g_free(vm->arena.block);
        vm->arena.block = previous;
    }
}

void sl_text_add(sl_vm *vm, struct sl_text *text, const char *bytes, size_t size)
{
    sl_spend_bytes(vm, size);
    if (size == 0)
        return;
    if (size > text->capacity - text->size) {
        text->capacity = MAX(MAX(2 * text->capacity, text->size + size), 32);
        char *grown = sl_allocate(vm, text->capacity, 1);
        if (text->size > 0)
            memcpy(grown, text->bytes, text->size);
        text->bytes = grown;
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
}

void sl_text_add_literal(sl_vm *vm, struct sl_text *text, const char *literal)
{
    sl_text_add(vm, text, literal, strlen(literal));
}

void sl_text_add_character(sl_vm *vm, struct sl_text *text, gunichar character)
{
    char bytes[6];
    sl_text_add(vm, text, bytes, g_unichar_to_utf8(character, bytes));
}
