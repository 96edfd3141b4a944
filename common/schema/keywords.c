/* Every keyword: its drafts, how its value is read and how an instance is held to it. */
#include "common/schema/check.h"
#include "common/schema/compile.h"

/* clang-format off */
const struct keyword schema_keywords[] = {
    /* Identity. reference_identify reads the first two. */
    { "$schema", DRAFT_ANY, .standing = STANDING_NOTE },
    { "$id", DRAFT_ANY, .standing = STANDING_SOUND },
    { "$dynamicAnchor", DRAFT_2020, .read = read_dynamic_anchor },
    { "$anchor", DRAFT_2020, .read = read_anchor },
    { "$defs", DRAFT_ANY, .read = read_schema_map, .standing = STANDING_NOTE },
    { "definitions", DRAFT_ANY, .read = read_schema_map, .standing = STANDING_NOTE },

    { "type", DRAFT_ANY, .read = read_types, .check = check_type },
    { "const", DRAFT_ANY, .check = check_const, .screen = screen_const },
    { "enum", DRAFT_ANY, .read = read_enum, .check = check_enum, .screen = screen_enum },

    { "minimum", DRAFT_ANY, JSON_NUMBER, .read = read_number, .check = check_minimum },
    { "maximum", DRAFT_ANY, JSON_NUMBER, .read = read_number, .check = check_maximum },
    { "exclusiveMinimum", DRAFT_ANY, JSON_NUMBER, .read = read_number,
      .check = check_exclusive_minimum },
    { "exclusiveMaximum", DRAFT_ANY, JSON_NUMBER, .read = read_number,
      .check = check_exclusive_maximum },
    { "multipleOf", DRAFT_ANY, JSON_NUMBER, .read = read_divisor, .check = check_multiple_of },

    { "minLength", DRAFT_ANY, JSON_STRING, .read = read_count, .check = check_min_length },
    { "maxLength", DRAFT_ANY, JSON_STRING, .read = read_count, .check = check_max_length },
    { "pattern", DRAFT_ANY, JSON_STRING, .read = read_pattern, .check = check_pattern },

    { "minItems", DRAFT_ANY, JSON_ARRAY, .read = read_count, .check = check_min_items },
    { "maxItems", DRAFT_ANY, JSON_ARRAY, .read = read_count, .check = check_max_items },
    { "prefixItems", DRAFT_2020, JSON_ARRAY, .read = read_schemas, .check = check_prefix_items },
    { "items", DRAFT_2020, JSON_ARRAY, .read = read_schema, .check = check_items,
      .partners = { "prefixItems" } },
    { "items", DRAFT_7, JSON_ARRAY, .read = read_schema_or_schemas, .check = check_items },
    { "additionalItems", DRAFT_7, JSON_ARRAY, .read = read_schema, .check = check_additional_items,
      .standing = STANDING_DEPENDENT, .partners = { "items" } },
    { "contains", DRAFT_ANY, JSON_ARRAY, .read = read_schema, .check = check_contains,
      .partners = { "minContains", "maxContains" } },
    { "minContains", DRAFT_2020, JSON_ARRAY, .read = read_count, .standing = STANDING_DEPENDENT,
      .partners = { "contains" } },
    { "maxContains", DRAFT_2020, JSON_ARRAY, .read = read_count, .standing = STANDING_DEPENDENT,
      .partners = { "contains" } },
    { "uniqueItems", DRAFT_ANY, JSON_ARRAY, .read = read_boolean, .check = check_unique_items },

    { "minProperties", DRAFT_ANY, JSON_OBJECT, .read = read_count, .check = check_min_properties },
    { "maxProperties", DRAFT_ANY, JSON_OBJECT, .read = read_count, .check = check_max_properties },
    { "required", DRAFT_ANY, JSON_OBJECT, .read = read_names, .check = check_required,
      .screen = screen_names },
    { "propertyNames", DRAFT_ANY, JSON_OBJECT, .read = read_schema, .check = check_property_names },
    { "properties", DRAFT_ANY, JSON_OBJECT, .read = read_schema_map, .check = check_properties,
      .screen = screen_names },
    { "patternProperties", DRAFT_ANY, JSON_OBJECT, .read = read_pattern_map,
      .check = check_pattern_properties },
    { "additionalProperties", DRAFT_ANY, JSON_OBJECT, .read = read_schema,
      .check = check_additional_properties, .partners = { "properties", "patternProperties" } },
    { "dependentRequired", DRAFT_2020, JSON_OBJECT, .read = read_name_map,
      .check = check_dependencies, .screen = screen_dependencies },
    { "dependentSchemas", DRAFT_2020, JSON_OBJECT, .read = read_schema_map,
      .check = check_dependencies, .screen = screen_names },
    { "dependencies", DRAFT_7, JSON_OBJECT, .read = read_dependencies, .check = check_dependencies,
      .screen = screen_dependencies },

    { "$ref", DRAFT_ANY, .read = read_reference, .check = check_reference },
    { "$dynamicRef", DRAFT_2020, .read = read_reference, .check = check_dynamic_reference },
    { "allOf", DRAFT_ANY, .read = read_schemas, .check = check_all_of },
    { "anyOf", DRAFT_ANY, .read = read_schemas, .check = check_any_of },
    { "oneOf", DRAFT_ANY, .read = read_schemas, .check = check_one_of },
    { "not", DRAFT_ANY, .read = read_schema, .check = check_not },
    { "if", DRAFT_ANY, .read = read_schema, .check = check_if, .standing = STANDING_DEPENDENT,
      .partners = { "then", "else" } },
    { "then", DRAFT_ANY, .read = read_schema, .standing = STANDING_DEPENDENT,
      .partners = { "if" } },
    { "else", DRAFT_ANY, .read = read_schema, .standing = STANDING_DEPENDENT,
      .partners = { "if" } },

    /* After every keyword that marks what it has evaluated. */
    { "unevaluatedItems", DRAFT_2020, JSON_ARRAY, .read = read_unevaluated,
      .check = check_unevaluated_items },
    { "unevaluatedProperties", DRAFT_2020, JSON_OBJECT, .read = read_unevaluated,
      .check = check_unevaluated_properties },

    { "format", DRAFT_ANY, .standing = STANDING_UNENFORCED },
    { "contentEncoding", DRAFT_ANY, .standing = STANDING_UNENFORCED },
    { "contentMediaType", DRAFT_ANY, .standing = STANDING_UNENFORCED },
    { "contentSchema", DRAFT_2020, .read = read_schema, .standing = STANDING_UNENFORCED },

    { "$comment", DRAFT_ANY, .standing = STANDING_NOTE },
    { "$vocabulary", DRAFT_2020, .standing = STANDING_NOTE },
    { "title", DRAFT_ANY, .standing = STANDING_NOTE },
    { "description", DRAFT_ANY, .standing = STANDING_NOTE },
    { "default", DRAFT_ANY, .standing = STANDING_NOTE },
    { "examples", DRAFT_ANY, .standing = STANDING_NOTE },
    { "deprecated", DRAFT_ANY, .standing = STANDING_NOTE },
    { "readOnly", DRAFT_ANY, .standing = STANDING_NOTE },
    { "writeOnly", DRAFT_ANY, .standing = STANDING_NOTE },
};
/* clang-format on */

const size_t schema_keyword_count = COUNT(schema_keywords);
