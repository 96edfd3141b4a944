# libcurl is loaded at its first use, so the build needs only its headers.

$(BUILD)/obj/replay/http/%.o $(BUILD)/lint/tidy/replay/http/%.ok: private LANGUAGE += \
	$(shell $(PKG_CONFIG) --cflags libcurl)
