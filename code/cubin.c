#include "code/cubin.h"

#include "base/list.h"
#include "base/temporary.h"

#include <elf.h>
#include <string.h>

enum { STO_CUDA_ENTRY = 0x10, FIRST_WITH_NOTE = 8 };

struct elf {
    const guint8 *bytes;
    size_t size;
    GArray *headers;  // of Elf64_Shdr
    GArray *sections; // of struct cubin_section, one for each header; only code has a name
};

static bool holds(const struct elf *elf, guint64 offset, guint64 size) {
    return offset <= elf->size && size <= elf->size - offset;
}

static const Elf64_Shdr *header_at(const struct elf *elf, guint64 index) {
    const Elf64_Shdr *header =
        index < elf->headers->len ? &g_array_index(elf->headers, Elf64_Shdr, index) : NULL;
    return header && holds(elf, header->sh_offset, header->sh_size) ? header : NULL;
}

// NULL unless it lies in the table, whole.
static const char *string_at(const struct elf *elf, const Elf64_Shdr *table, guint64 offset) {
    if (!table || offset >= table->sh_size)
        return NULL;
    const char *text = (const char *)elf->bytes + table->sh_offset + offset;
    return memchr(text, 0, table->sh_size - offset) ? text : NULL;
}

// The code section that a symbol is a function in, or NULL.
static struct cubin_section *section_of(const struct elf *elf, const Elf64_Shdr *symbols,
                                        guint64 index, Elf64_Sym *symbol) {
    if (index >= symbols->sh_size / sizeof *symbol)
        return NULL;
    memcpy(symbol, elf->bytes + symbols->sh_offset + index * sizeof *symbol, sizeof *symbol);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx >= elf->sections->len ||
        symbol->st_shndx >= SHN_LORESERVE)
        return NULL;
    struct cubin_section *section =
        &g_array_index(elf->sections, struct cubin_section, symbol->st_shndx);
    return section->name ? section : NULL;
}

static void read_symbols(const struct elf *elf, const Elf64_Shdr *symbols) {
    for (unsigned i = 0; i < symbols->sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol;
        struct cubin_section *section = section_of(elf, symbols, i, &symbol);
        if (!section)
            continue;
        const char *name = string_at(elf, header_at(elf, symbols->sh_link), symbol.st_name);
        if (name) {
            g_ptr_array_add(section->functions, (char *)name);
            g_array_append_val(section->starts, symbol.st_value);
        }
        section->is_kernel |= (symbol.st_other & STO_CUDA_ENTRY) != 0;
        if (!symbol.st_value)
            section->symbol = i;
    }
}

// .nv.info is a list of attributes, which nvdisasm prints by name: a format, a kind, and two bytes
// that hold a value or, in the format EIFMT_SVAL, the size of what follows.
static void read_frames(const struct elf *elf, const Elf64_Shdr *info, const Elf64_Shdr *symbols) {
    enum { EIFMT_SVAL = 4, EIATTR_FRAME_SIZE = 0x11 };
    struct {
        guint8 format, kind;
        guint16 size;
        guint32 symbol, bytes;
    } attribute;
    for (guint64 at = 0; at + sizeof attribute <= info->sh_size;
         at += 4U + (attribute.format == EIFMT_SVAL ? attribute.size : 0)) {
        memcpy(&attribute, elf->bytes + info->sh_offset + at, sizeof attribute);
        Elf64_Sym symbol;
        struct cubin_section *section =
            attribute.format == EIFMT_SVAL && attribute.kind == EIATTR_FRAME_SIZE
                ? section_of(elf, symbols, attribute.symbol, &symbol)
                : NULL;
        if (section)
            section->stack_bytes = MAX(section->stack_bytes, attribute.bytes);
    }
}

// Returns the table of the sections' names, or NULL.
static const Elf64_Shdr *read_headers(const struct elf *elf) {
    Elf64_Ehdr file;
    Elf64_Shdr first; // holds the numbers that are too large for the file's header
    if (!holds(elf, 0, sizeof file))
        return NULL;
    memcpy(&file, elf->bytes, sizeof file);
    if (memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        !holds(elf, file.e_shoff, sizeof first))
        return NULL;
    memcpy(&first, elf->bytes + file.e_shoff, sizeof first);
    const guint64 count = file.e_shnum ? file.e_shnum : first.sh_size;
    if (count > G_MAXINT || !holds(elf, file.e_shoff, count * sizeof first))
        return NULL;
    g_array_append_vals(elf->headers, elf->bytes + file.e_shoff, (unsigned)count);
    return header_at(elf, file.e_shstrndx == SHN_XINDEX ? first.sh_link : file.e_shstrndx);
}

static bool read_sections(const struct elf *elf) {
    const Elf64_Shdr *names = read_headers(elf);
    const Elf64_Shdr *symbols = NULL;
    const Elf64_Shdr *info = NULL;
    g_array_set_size(elf->sections, elf->headers->len);
    for (unsigned i = 0; i < elf->headers->len; i++) {
        const Elf64_Shdr *header = &g_array_index(elf->headers, Elf64_Shdr, i);
        const char *name = string_at(elf, names, header->sh_name);
        if (!name)
            return false;
        const bool is_code = g_str_has_prefix(name, ".text.");
        const bool is_info = g_str_equal(name, ".nv.info");
        if ((is_code || is_info || header->sh_type == SHT_SYMTAB) && !header_at(elf, i))
            return false;
        if (is_code)
            g_array_index(elf->sections, struct cubin_section, i) =
                (struct cubin_section){.name = name + strlen(".text."),
                                       .code = elf->bytes + header->sh_offset,
                                       .size = header->sh_size,
                                       .functions = g_ptr_array_new(),
                                       .starts = g_array_new(false, false, sizeof(guint64))};
        symbols = header->sh_type == SHT_SYMTAB ? header : symbols;
        info = is_info ? header : info;
    }
    FOR_EACH_IN (const Elf64_Shdr, header, elf->headers)
        if ((header->sh_type == SHT_REL || header->sh_type == SHT_RELA) && header->sh_size &&
            header->sh_info < elf->sections->len)
            g_array_index(elf->sections, struct cubin_section, header->sh_info).relocated = true;
    if (symbols)
        read_symbols(elf, symbols);
    if (symbols && info)
        read_frames(elf, info, symbols);
    return names != NULL;
}

static void section_clear(void *section) {
    g_clear_pointer(&((struct cubin_section *)section)->functions, g_ptr_array_unref);
    g_clear_pointer(&((struct cubin_section *)section)->starts, g_array_unref);
}

GBytes *cubin_map(const char *path, GError **error) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

// The mapping outlives the file.
GBytes *cubin_of_image(const struct container *container, const struct image *image,
                       const struct toolchain *toolchain, int wanted, GError **error) {
    const char *arch = NULL;
    g_autoptr(Workspace) folder = workspace_new(error);
    g_autofree char *path =
        folder ? image_cubin(container, image, toolchain, wanted, folder, &arch, error) : NULL;
    return path ? cubin_map(path, error) : NULL;
}

GArray *cubin_sections(GBytes *cubin, GError **error) {
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(Elf64_Shdr));
    g_autoptr(GArray) sections = g_array_new(false, true, sizeof(struct cubin_section));
    g_array_set_clear_func(sections, section_clear);
    const struct elf elf = {g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin), headers,
                            sections};
    if (!read_sections(&elf)) {
        error_set(error, STATUS_USAGE, "a cubin is cut short or damaged");
        return NULL;
    }
    for (unsigned i = sections->len; i-- > 0;)
        if (!g_array_index(sections, struct cubin_section, i).size)
            g_array_remove_index(sections, i);
    return g_steal_pointer(&sections);
}

// The contents of the sections whose names start so, as an array of GBytes.
static GPtrArray *sections_named(GBytes *cubin, const char *start) {
    g_autoptr(GArray) headers = g_array_new(false, false, sizeof(Elf64_Shdr));
    const struct elf elf = {g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin), headers, NULL};
    const Elf64_Shdr *names = read_headers(&elf);
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (unsigned i = 0; i < headers->len; i++) {
        const Elf64_Shdr *header = header_at(&elf, i);
        const char *name = header ? string_at(&elf, names, header->sh_name) : NULL;
        if (name && g_str_has_prefix(name, start))
            g_ptr_array_add(found,
                            g_bytes_new_from_bytes(cubin, header->sh_offset, header->sh_size));
    }
    return found;
}

int cubin_arch(const Elf64_Ehdr *header) {
    return (guint8)(header->e_flags >> (header->e_ident[EI_ABIVERSION] < FIRST_WITH_NOTE ? 0 : 8));
}

// nvdisasm prints the PTX's architecture as "CUDA Virtual SM". It was among the header's flags
// until version 8 of the format, and since then follows a version in a note.
struct cubin_facts cubin_facts(GBytes *cubin) {
    enum { ARCH_IN_NOTE = 26 };
    Elf64_Ehdr file = {.e_type = ET_NONE};
    if (g_bytes_get_size(cubin) >= sizeof file)
        memcpy(&file, g_bytes_get_data(cubin, NULL), sizeof file);
    g_autoptr(GPtrArray) lines = sections_named(cubin, ".debug_line");
    g_autoptr(GPtrArray) ptx_lines = sections_named(cubin, ".nv_debug_line_sass");
    g_autoptr(GPtrArray) notes = sections_named(cubin, ".note.nv.cuinfo");
    size_t size = 0;
    const guint8 *note = notes->len ? g_bytes_get_data(notes->pdata[0], &size) : NULL;
    return (struct cubin_facts){
        lines->len || ptx_lines->len, file.e_type == ET_REL, cubin_arch(&file),
        file.e_ident[EI_ABIVERSION] < FIRST_WITH_NOTE ? (guint8)(file.e_flags >> 16)
        : size > ARCH_IN_NOTE                         ? note[ARCH_IN_NOTE]
                                                      : 0};
}

GPtrArray *cubin_ptx(GBytes *cubin) {
    g_autoptr(GPtrArray) copies = sections_named(cubin, ".nv_debug_ptx_txt");
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (GBytes, copy, copies) {
        size_t size = 0;
        const char *bytes = g_bytes_get_data(copy, &size);
        char *text = g_malloc0(size + 1);
        for (size_t i = 0; i < size; i++) // each line ends with a zero
            text[i] = (char)(bytes[i] ? bytes[i] : '\n');
        g_ptr_array_add(texts, text);
    }
    return texts;
}
