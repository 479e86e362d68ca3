#include "base/toml_parse.h"

// toml++ asserts on some invalid files; without the assertions it reports them.
#define TOML_ASSERT(expression) static_cast<void>(0)
#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <vector>

namespace
{

[[noreturn]] void refuse(const char *cause, const toml::source_region &where)
{
    throw toml::parse_error(cause, where);
}

json_t *convert_scalar(const toml::node &node)
{
    if (const auto *text = node.as_string()) {
        if (text->get().find('\0') != std::string::npos)
            refuse("a string holds a NUL character; remove it", node.source());
        return json_string(text->get().c_str());
    }
    if (const auto *integer = node.as_integer())
        return json_integer(integer->get());
    if (const auto *boolean = node.as_boolean())
        return json_boolean(boolean->get());
    if (const auto *real = node.as_floating_point(); real && std::isfinite(real->get()))
        return json_real(real->get());
    std::ostringstream spelled;
    spelled << toml::node_view(node);
    return json_string(spelled.str().c_str());
}

json_t *convert(const toml::node &node, size_t depth_left, const toml_listener &listener)
{
    if (node.is_value())
        return convert_scalar(node);
    if (depth_left == 0)
        refuse("tables and lists are nested too deeply", node.source());

    json_auto_t *container = node.is_array() ? json_array() : json_object();
    listener.place(listener.data, container, nullptr, node.source().begin.line);
    if (const auto *array = node.as_array()) {
        for (const toml::node &element : *array)
            json_array_append_new(container, convert(element, depth_left - 1, listener));
        return json_incref(container);
    }

    std::vector<std::pair<const toml::key *, const toml::node *>> members;
    for (const auto &[key, value] : *node.as_table())
        members.emplace_back(&key, &value);
    std::sort(members.begin(), members.end(), [](const auto &left, const auto &right) {
        return left.first->source().begin < right.first->source().begin;
    });
    for (const auto &[key, value] : members) {
        if (key->str().find('\0') != std::string::npos)
            refuse("a key holds a NUL character; remove it", key->source());
        json_object_set_new(container, key->data(), convert(*value, depth_left - 1, listener));
        listener.place(listener.data, container, key->data(), key->source().begin.line);
    }
    return json_incref(container);
}

} // namespace

json_t *toml_parse_text(const char *text, size_t size, size_t max_depth,
                        const toml_listener *listener)
{
    try {
        return convert(toml::parse(std::string_view(text, size)), max_depth, *listener);
    } catch (const toml::parse_error &error) {
        listener->fault(listener->data, error.source().begin.line, error.what());
        return nullptr;
    }
}
