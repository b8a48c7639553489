#include "scan/container.h"

#include <ar.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

// A file or a part of one. The functions below return false when something runs past its end.
struct span {
    int file;
    guint64 start, size;
};

struct contents {
    GArray *modules;
    struct unread unread;
};

static void add_module(struct contents *contents, guint64 start, guint64 size) {
    g_array_append_vals(contents->modules, &(struct module){start, size}, 1);
}

static bool narrow(struct span *span, guint64 offset, guint64 size) {
    if (offset > span->size || size > span->size - offset)
        return false;
    *span = (struct span){span->file, span->start + offset, size};
    return true;
}

static bool read_at(struct span span, guint64 offset, void *into, size_t size) {
    return narrow(&span, offset, size) &&
           pread(span.file, into, size, (off_t)span.start) == (ssize_t)size;
}

static bool has_at(struct span span, guint64 offset, const char *bytes, size_t size) {
    char found[16];
    return read_at(span, offset, found, size) && memcmp(found, bytes, size) == 0;
}

static bool is_fatbin(struct span span, guint64 offset) {
    return has_at(span, offset, "\x50\xed\x55\xba", 4);
}

// After its header, a fatbin has an entry for each architecture and form.
static bool check_module(struct span span, guint64 header_size, struct contents *contents) {
    enum { ENTRY_PTX = 1, ENTRY_CUBIN = 2 };
    struct {
        guint16 form, version;
        guint32 header_size;
        guint64 size;
    } entry;
    bool has_ptx = false;
    for (guint64 at = header_size; at < span.size; at += entry.header_size + entry.size) {
        if (!read_at(span, at, &entry, sizeof entry) || !entry.header_size ||
            entry.size > span.size)
            return false;
        if (entry.form == ENTRY_CUBIN) {
            add_module(contents, span.start, span.size);
            return true;
        }
        has_ptx |= entry.form == ENTRY_PTX;
    }
    contents->unread.ptx_only += has_ptx;
    contents->unread.lto_only += span.size > header_size && !has_ptx;
    return true;
}

// The linker lays them end to end, with padding.
static bool check_fatbins(struct span span, struct contents *contents) {
    for (guint64 at = 0; at < span.size;) {
        struct {
            guint32 magic;
            guint16 version, header_size;
            guint64 size;
        } header;
        struct span module = span;
        if (!is_fatbin(span, at)) {
            at++;
            continue;
        }
        if (!read_at(span, at, &header, sizeof header) || !header.header_size ||
            header.size > span.size || !narrow(&module, at, header.header_size + header.size) ||
            !check_module(module, header.header_size, contents))
            return false;
        at += header.header_size + header.size;
    }
    return true;
}

static bool read_section(struct span span, const Elf64_Ehdr *elf, guint64 index,
                         Elf64_Shdr *section) {
    return read_at(span, elf->e_shoff + index * sizeof *section, section, sizeof *section);
}

// Like cuobjdump, this takes the relocatable device code only where there is no linked code.
static bool check_elf(struct span span, struct contents *contents) {
    static const char *const names[] = {".nv_fatbin", "__nv_relfatbin"};
    Elf64_Ehdr elf;
    Elf64_Shdr first;
    Elf64_Shdr strings;
    if (!read_at(span, 0, &elf, sizeof elf))
        return false;
    if (elf.e_machine == EM_CUDA)
        add_module(contents, span.start, span.size);
    if (elf.e_ident[EI_CLASS] != ELFCLASS64 || !elf.e_shoff)
        return true;
    // Numbers too large for the header are in the first section's.
    if (elf.e_phoff + (guint64)elf.e_phnum * elf.e_phentsize > span.size ||
        !read_section(span, &elf, 0, &first) ||
        !read_section(span, &elf, elf.e_shstrndx == SHN_XINDEX ? first.sh_link : elf.e_shstrndx,
                      &strings))
        return false;
    struct span found[G_N_ELEMENTS(names)] = {{.size = 0}};
    for (guint64 i = 0; i < (elf.e_shnum ? elf.e_shnum : first.sh_size); i++) {
        Elf64_Shdr section;
        if (!read_section(span, &elf, i, &section))
            return false;
        for (size_t n = 0; n < G_N_ELEMENTS(names) && section.sh_type == SHT_PROGBITS; n++) {
            if (!has_at(span, strings.sh_offset + section.sh_name, names[n], strlen(names[n]) + 1))
                continue;
            found[n] = span;
            if (!narrow(&found[n], section.sh_offset, section.sh_size))
                return false;
        }
    }
    return check_fatbins(found[0].size ? found[0] : found[1], contents);
}

// An archive cut between two members shows only in its index, whose last symbol then lies beyond.
static bool check_index(struct span index, guint64 archive_size) {
    guint32 count = 0;
    guint32 last = 0;
    return read_at(index, 0, &count, sizeof count) &&
           read_at(index, sizeof last * GUINT32_FROM_BE(count), &last, sizeof last) &&
           GUINT32_FROM_BE(last) < archive_size;
}

static bool check_archive(struct span span, struct contents *contents) {
    for (guint64 at = SARMAG; at < span.size;) {
        struct ar_hdr header;
        if (!read_at(span, at, &header, sizeof header) ||
            memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
            return false;
        struct span member = span;
        if (!narrow(&member, at + sizeof header, g_ascii_strtoull(header.ar_size, NULL, 10)) ||
            (memcmp(header.ar_name, "/ ", 2) == 0 && !check_index(member, span.size)) ||
            (has_at(member, 0, ELFMAG, SELFMAG) && !check_elf(member, contents)))
            return false;
        at += sizeof header + member.size + member.size % 2;
    }
    return true;
}

static bool is_ptx(struct span span) {
    char start[4096] = {0};
    return read_at(span, 0, start, MIN(span.size, sizeof start - 1)) &&
           strstr(start, ".version ") && strstr(start, ".target ");
}

// What is wrong with it, or NULL.
static const char *find_fault(struct span span, struct contents *contents) {
    static const char cut[] = "is cut short or damaged: its headers point past its end";
    if (has_at(span, 0, ELFMAG, SELFMAG))
        return check_elf(span, contents) ? NULL : cut;
    if (has_at(span, 0, ARMAG, SARMAG))
        return check_archive(span, contents) ? NULL : cut;
    if (is_fatbin(span, 0))
        return check_fatbins(span, contents) ? NULL : cut;
    if (has_at(span, 0, "!<thin>\n", SARMAG))
        return "is a thin archive, which holds no code itself; scan the objects that it names";
    if (is_ptx(span))
        return "is PTX only; assemble it with ptxas and scan the cubin";
    return span.size
               ? "has no device code: it is not a cubin, fatbin, object, library or executable"
               : "is empty: it was cut short, or never written";
}

static bool open_binary(const char *path, struct span *span, GError **error) {
    struct stat status = {.st_size = 0};
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return FAIL(error, STATUS_USAGE, "%s is %s; name the binaries themselves", path,
                    S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
    *span = (struct span){open(path, O_RDONLY | O_CLOEXEC), 0, (guint64)status.st_size};
    return span->file >= 0 ||
           FAIL(error, STATUS_USAGE, "cannot read %s: %s", path, g_strerror(errno));
}

GArray *container_modules(const char *path, struct unread *unread, GError **error) {
    struct span span;
    if (!open_binary(path, &span, error))
        return NULL;
    g_autoptr(GArray) modules = g_array_new(false, false, sizeof(struct module));
    struct contents contents = {.modules = modules};
    const char *fault = find_fault(span, &contents);
    close(span.file);
    *unread = contents.unread;
    if (fault)
        error_set(error, STATUS_USAGE, "%s %s", path, fault);
    return fault ? NULL : g_steal_pointer(&modules);
}

bool container_copy(const char *path, struct module module, const char *copy, GError **error) {
    struct span span;
    if (!open_binary(path, &span, error))
        return false;
    const int out = open(copy, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    off_t at = (off_t)module.start;
    const off_t end = (off_t)(module.start + module.size);
    while (out >= 0 && at < end && sendfile(out, span.file, &at, (size_t)(end - at)) > 0)
        continue;
    const bool ok = at == end || FAIL(error, STATUS_USAGE, "cannot copy a part of %s to %s: %s",
                                      path, copy, g_strerror(errno));
    if (out >= 0)
        close(out);
    close(span.file);
    return ok;
}
