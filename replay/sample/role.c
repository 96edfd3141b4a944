#include "replay/sample/role.h"

#include "common/buffer.h"

#include <ctype.h>

/* What a text is about, it says early. */
#define CLUE_SIZE_MAX ((size_t)120)

#define URL "https://example.invalid/"
#define MOMENT "2024-01-15T12:00:00Z"

/* Each column lists words or phrases, with commas between them. The first row that fits wins. */
static const struct sign {
    enum role role;
    const char *example;
    const char *formats;
    const char *name_endings;
    const char *phrases;
} signs[] = {
    { ROLE_URL, URL, "uri,url,iri,uri-reference,iri-reference,uri-template",
      "url,urls,uri,uris,href,link,endpoint,website,webhook", "url,urls,uri" },
    { ROLE_EMAIL, "user@example.invalid", "email,idn-email", "email,emails,email address",
      "email address" },
    { ROLE_HOST, "example.invalid", "hostname,idn-hostname",
      "host,hosts,hostname,host name,domain,domains,server", "hostname,host name,domain name" },
    { ROLE_FORMATTED, "192.0.2.1", "ipv4", "ip,ip address", "ip address" },
    { ROLE_FORMATTED, "2001:db8::1", "ipv6", "", "" },
    { ROLE_FORMATTED, "Etc/UTC", "", "timezone,time zone,tz", "" },
    { ROLE_FORMATTED, "2024-01-15", "date", "date", "" },
    { ROLE_FORMATTED, MOMENT, "date-time", "timestamp,datetime,date time", "iso 8601,rfc 3339" },
    { ROLE_FORMATTED, "12:00:00Z", "time", "", "" },
    { ROLE_FORMATTED, "12:00", "", "", "hh mm" },
    { ROLE_FORMATTED, "PT1S", "duration", "", "" },
    { ROLE_FORMATTED, "00000000-0000-4000-8000-000000000001", "uuid,guid", "uuid,guid", "uuid" },
    { ROLE_FORMATTED, "c2FtcGxl", "byte,base64,base64url", "base64", "" },
    { ROLE_FORMATTED, "/sample", "json-pointer", "", "" },
    { ROLE_FOLDER, ".", "directory-path",
      "dir,dirs,directory,directories,folder,folders,cwd,workdir,root,dir path,directory path,"
      "folder path,repo path,repository path,project path,root path",
      "path to the directory,path to a directory,directory path,folder path,working directory" },
    { ROLE_FILE, "sample.txt", "file-path",
      "file,files,filename,filenames,file name,filepath,file path,file paths",
      "path to the file,path to a file,file path,file paths,file name,filename" },
    { ROLE_COMMAND, "true", "", "command,commands,cmd,cmdline,command line,shell,executable",
      "shell command,command to run,command to execute" },
    { ROLE_QUERY, "sample", "regex", "query,q,search,pattern,patterns,regex,keyword,keywords,term",
      "search query" },
};

/* Names that say what they are, whatever their descriptions go on to mention. */
#define PLAIN_NAMES "content,contents,text,body,message,title,description,id,name,comment"
#define FOLDER_WORDS "directory,directories,dir,folder,tree,ls,search,find,list"
#define END_NAMES "source,src,destination,dest,target,from,to,input,output"

/* Gives " read file " for readFile, read_file and "Read file:". */
static void split_words(struct span text, struct buffer *words)
{
    text = span_head(text, CLUE_SIZE_MAX);
    buffer_append_byte(words, ' ');
    for (size_t i = 0; i <= text.size; i++) {
        unsigned char byte = i < text.size ? (unsigned char)text.data[i] : ' ';
        bool hump = i > 0 && isupper(byte) && islower((unsigned char)text.data[i - 1]);
        if ((hump || !isalnum(byte)) && words->data[words->size - 1] != ' ')
            buffer_append_byte(words, ' ');
        if (isalnum(byte))
            buffer_append_byte(words, (char)tolower(byte));
    }
}

enum place {
    ANYWHERE,
    AT_END
};

static bool mentions(struct span text, const char *phrases, enum place place)
{
    AUTO(buffer_free) struct buffer words = { 0 };
    AUTO(buffer_free) struct buffer wanted = { 0 };
    split_words(text, &words);
    for (struct span rest = span_of(phrases), phrase; span_split(&rest, ',', &phrase);) {
        wanted.size = 0;
        split_words(phrase, &wanted);
        bool found = place == AT_END ? span_ends_with(buffer_span(&words), buffer_string(&wanted))
                                     : span_contains(buffer_span(&words), buffer_span(&wanted));
        if (found && phrase.size > 0)
            return true;
    }
    return false;
}

bool role_mentions(struct span text, const char *phrases)
{
    return mentions(text, phrases, ANYWHERE);
}

static bool lists(const char *items, struct span wanted)
{
    for (struct span rest = span_of(items), item; span_split(&rest, ',', &item);)
        if (item.size > 0 && span_equals(item, wanted))
            return true;
    return false;
}

static const struct sign *sign_of_role(enum role role)
{
    const struct sign *sign = signs;
    while (sign->role != role)
        sign++;
    return sign;
}

static bool names_a_path(const struct role_clues *clues)
{
    return span_is(clues->format, "path") || mentions(clues->name, "path,paths", AT_END)
        || (mentions(clues->name, END_NAMES, AT_END)
            && mentions(clues->tool, "file,files,directory,folder", ANYWHERE));
}

static bool path_means_folder(const struct role_clues *clues)
{
    if (mentions(clues->description, "file,files", ANYWHERE))
        return false;
    return mentions(clues->description, "directory,folder", ANYWHERE)
        || mentions(clues->tool, FOLDER_WORDS, ANYWHERE);
}

static const struct sign *find_sign(const struct role_clues *clues)
{
    const struct sign *end = signs + COUNT(signs);
    for (const struct sign *sign = signs; sign < end; sign++)
        if (lists(sign->formats, clues->format))
            return sign;
    for (const struct sign *sign = signs; sign < end; sign++)
        if (mentions(clues->name, sign->name_endings, AT_END))
            return sign;
    if (names_a_path(clues))
        return sign_of_role(path_means_folder(clues) ? ROLE_FOLDER : ROLE_FILE);
    if (mentions(clues->name, PLAIN_NAMES, AT_END))
        return NULL;
    for (const struct sign *sign = signs; sign < end; sign++)
        if (mentions(clues->description, sign->phrases, ANYWHERE))
            return sign;
    return NULL;
}

static bool seems_created(const struct role_clues *clues)
{
    if (mentions(clues->name, "source,src,input,from,repo,repository,cwd,root", ANYWHERE))
        return false;
    return mentions(clues->name, "destination,dest,output,out,new,to", ANYWHERE)
        || mentions(clues->tool, "create,write,save,make,mkdir", ANYWHERE);
}

struct role_guess role_guess(const struct role_clues *clues)
{
    const struct sign *sign = find_sign(clues);
    if (!sign)
        return (struct role_guess){ ROLE_TEXT, false, "sample" };
    if ((sign->role == ROLE_FILE || sign->role == ROLE_FOLDER) && seems_created(clues))
        return (struct role_guess){ sign->role, true,
                                    sign->role == ROLE_FILE ? "created.txt" : "created" };
    return (struct role_guess){ sign->role, false, sign->example };
}
