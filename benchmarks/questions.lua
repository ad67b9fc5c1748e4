-- For wrk: asks a question with a new number each time, and ends with one line of JSON.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  question, serial, faults = arguments[1], tonumber(arguments[2]), 0
end

function request()
  serial = serial + 1
  local body = '{"model":"bench","messages":[{"role":"user","content":"' .. question:format(serial) .. '"}]}'
  return wrk.format("POST", nil, { ["Content-Type"] = "application/json", Authorization = "Bearer sk-bench" }, body)
end

function response(status, headers)
  if status ~= 200 or (headers["x-factkeep-verdict"] or "passed") ~= "passed" then
    faults = faults + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failures = threads[1]:get("faults") + errors.connect + errors.read + errors.write + errors.timeout
  local form = '{"requests":%d,"seconds":%f,"median_ms":%f,"failures":%d}'
  print(form:format(summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3, failures))
end
