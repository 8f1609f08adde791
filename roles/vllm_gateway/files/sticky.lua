-- Managed by modelops.vllm.
-- Chooses the server for a request by its conversation, so that every process and every router makes the same choice.

-- A server takes a request while it has at most so many times the mean load, and a few more.
local OVER_MEAN, SLACK = 1.25, 4
local LONGEST_MESSAGE, PROMPTS_BEGINNING = 65536, 1024

local function string_at(body, at, longest)
    local text, from = body:sub(at, at + longest), 1
    while true do
        from = text:find('["\\]', from)
        if not from or text:byte(from) == 34 then return text:sub(1, (from or 0) - 1) end
        from = from + 2
    end
end

local function next_text(body, at)
    while true do
        local _, ends, key = body:find('"(%l+)"%s*:%s*"', at)
        if not ends then return nil end
        if key == "content" or key == "text" then return ends + 1 end
        at = ends + 1
    end
end

local function last_text(body, before)
    local found, at = nil, next_text(body, 1)
    while at and at < before do found, at = at, next_text(body, at) end
    return found
end

-- The text of the user's first message, which each later turn repeats. Its role may come before or after it.
local function conversation(body)
    local begins, ends = body:find('"role"%s*:%s*"user"')
    if begins then
        local at = body:find("^%s*}", ends + 1) and last_text(body, begins) or next_text(body, ends + 1)
        return at and string_at(body, at, LONGEST_MESSAGE)
    end
    local at = body:match('"prompt"%s*:%s*"()')
    return at and string_at(body, at, PROMPTS_BEGINNING)
end

core.register_fetches("sticky", function(txn)
    local key = txn.f:req_fhdr("x-session-id") or conversation(txn.f:req_body() or "")
    if not key or key == "" then return "" end
    local backend, loads, total, count = txn:get_var("txn.backend"), {}, 0, 0
    for name in pairs(core.backends[backend].servers) do
        local is_up = txn.f:srv_is_up(backend .. "/" .. name)  -- a boolean or a number, by HAProxy's version
        if is_up == 1 or is_up == true then
            loads[name] = txn.f:srv_conn(backend .. "/" .. name)
            total, count = total + loads[name], count + 1
        end
    end
    local hash, best, highest = txn.c:xxh64(key), "", math.mininteger
    for name, load in pairs(loads) do
        local score = txn.c:xxh64(name .. hash)
        if load <= OVER_MEAN * total / count + SLACK and score >= highest then best, highest = name, score end
    end
    return best
end)
