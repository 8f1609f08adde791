-- Managed by modelops.vllm.
-- Finds a request's `model` where HAProxy's json_query cannot: in a form, after deep nesting, or with escapes in it.

local function in_form(body, boundary)
    local at = 1
    while true do
        local begins = body:find("--" .. boundary .. "\r\n", at, true)
        local headers_end = begins and body:find("\r\n\r\n", begins, true)
        if not headers_end then return "" end
        at = headers_end + 4
        if body:sub(begins, headers_end + 1):lower():find(';%s*name="?model"?[;\r]') then
            return body:sub(at, at + 1000):match("^[^\r]*")
        end
    end
end

local function string_end(body, at)
    while true do
        at = body:find('["\\]', at + 1)
        if not at or body:byte(at) == 34 then return at end
        at = at + 1
    end
end

local function unescaped(text)
    return (text:gsub("\\u(%x%x%x%x)", function(code) return utf8.char(tonumber(code, 16)) end):gsub("\\(.)", "%1"))
end

local function in_json(body)
    if not body:find('"model"', 1, true) then return "" end
    local depth, at = 0, 0
    while true do
        at = body:find('["{}]', at + 1)
        if not at then return "" end
        if body:byte(at) ~= 34 then
            depth = depth + (body:byte(at) == 123 and 1 or -1)
        else
            local opens = depth == 1 and body:match('^"model"%s*:%s*()"', at)
            at = string_end(body, opens or at)
            if not at then return "" end
            if opens then return unescaped(body:sub(opens + 1, math.min(at - 1, opens + 1000))) end
        end
    end
end

core.register_fetches("model", function(txn)
    local body = txn.f:req_body() or ""
    local boundary = (txn.f:req_fhdr("content-type") or ""):match('boundary="?([^";]+)')
    return boundary and in_form(body, boundary) or in_json(body)
end)
