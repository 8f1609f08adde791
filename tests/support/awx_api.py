"""As much of AWX's API as awx.awx needs to declare objects. It refuses what awx_rules says that AWX would."""

from urllib.parse import parse_qsl, urlsplit

from support import awx_rules

PRODUCT = {"X-API-Product-Name": "AWX", "X-API-Product-Version": "24.6.1"}
ROOT = "/api/v2/"


class Api:
    def __init__(self):
        self.objects = {}  # by id
        self.surveys = {}  # by the id of their template
        self.links = {}  # by id and relation
        self.writes = []

    def add(self, kind, /, **fields):
        number = len(self.objects) + 1
        url = f"{ROOT}{kind}/{number}/"
        related = {name: f"{url}{name}/" for name in ("survey_spec", "update")}
        own = {"id": number, "type": kind[:-1], "url": url, "related": related, "summary_fields": {}}
        self.objects[number] = {"scm_revision": "", **fields, **own}
        return self.objects[number]

    def find(self, kind, **wanted):
        kind = "job_templates" if kind == "unified_job_templates" else kind
        return [
            each
            for each in self.objects.values()
            if each["type"] == kind[:-1] and all(str(each.get(key)) == str(value) for key, value in wanted.items())
        ]

    def __call__(self, request):
        kind, number, relation = (*request.route.removeprefix(ROOT).strip("/").split("/"), "", "")[:3]
        item, body = self.objects[int(number)] if number else None, request.json
        if request.command == "GET":
            return 200, self._read(kind, item, relation, dict(parse_qsl(urlsplit(request.path).query))), PRODUCT
        if relation == "update":
            item["scm_revision"] = "c0ffee"
            return 202, self.add("project_updates", finished=True, failed=False, scm_revision="c0ffee"), PRODUCT
        self.writes.append((request.command, request.route))
        if faults := list(self._faults(kind, relation, {**({} if relation else item or {}), **body})):
            return 400, {"error": faults}, PRODUCT
        return *self._write(kind, item, relation, body), PRODUCT

    def _read(self, kind, item, relation, query):
        if relation == "survey_spec":
            return self.surveys.get(item["id"], {})
        if item and not relation:
            return item
        found = [self.objects[each] for each in self.linked(item, relation)] if item else self.find(kind, **query)
        return {"count": len(found), "next": None, "results": found}

    def linked(self, item, relation):
        return self.links.setdefault((item["id"], relation), set())

    def _write(self, kind, item, relation, body):
        if not item:
            return 201, self.add(kind, **body)
        if not relation:
            item.update(body)
            return 200, item
        if relation == "survey_spec":
            self.surveys[item["id"]] = body
            return 200, {}
        if relation == "create_approval_template":
            approval = self.add("workflow_approval_templates", **body)
            item["unified_job_template"], item["related"]["unified_job_template"] = approval["id"], approval["url"]
            return 201, approval
        links = self.linked(item, relation)
        (links.discard if body.get("disassociate") else links.add)(body["id"])
        return 204, b""

    def _faults(self, kind, relation, fields):
        if relation:
            yield from awx_rules.survey_faults(fields) if relation == "survey_spec" else ()
        elif kind == "credential_types":
            yield from awx_rules.credential_type_faults(fields)
        elif kind == "job_templates":
            if not (
                self.objects[fields["project"]]["scm_revision"] and awx_rules.is_listed_playbook(fields["playbook"])
            ):
                yield "The project has no such playbook."
        elif "extra_data" in fields:
            template = self.objects[fields["unified_job_template"]]
            with_survey = {**template, "survey_spec": self.surveys.get(template["id"])}
            yield from awx_rules.launch_faults(with_survey, fields["extra_data"], as_node=True)
