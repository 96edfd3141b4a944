/*
 * Fields that a subject can borrow from its call. Each function gives the very tokens that writing
 * the field and parsing it would, or else NULL. It may use the field's text and reader.
 */
#pragma once

#include "replay/oracle/subject.h"

const struct json *loan_of_inputs(struct subject_field *field, const struct call *call);
const struct json *loan_of_effects(struct subject_field *field, const struct call *call);
const struct json *loan_of_body(struct subject_field *field, const struct call *call);
const struct json *loan_of_text(struct subject_field *field, const struct call *call);
const struct json *loan_of_response(struct subject_field *field, const struct call *call);
