# fish completion for bellglass, which finds the candidates itself: see common/front/complete.h.

function __bellglass_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l flag
    if not contains -- -- $words; and string match -qr -- '^--[^=]+=' "$typed"
        set -l parts (string split -m 1 = -- $typed)
        set flag $parts[1]
        set typed $parts[2]
    end
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -l answer ($program --complete $words[2..] $flag "$typed" 2>/dev/null)

    set -l candidates $answer[2..]
    switch "$answer[1]"
        case command
            set -l start (math (contains -i -- -- $words) + 1)
            set candidates (complete -C (string join ' ' -- (string escape -- $words[$start..]) "$typed"))
        case files
            set -a candidates (__fish_complete_path "$typed")
        case folders
            set -a candidates (__fish_complete_directories "$typed")
    end
    set -q flag[1]; and set candidates $flag=$candidates
    string join \n -- $candidates
end

complete -c bellglass -f -a '(__bellglass_complete)'
