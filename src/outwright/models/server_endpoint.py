"""The server that the user named: its address, its key, its models and their context."""

import os
from contextlib import suppress
from typing import Any

import httpx2
import openai

from outwright.errors import InputError, ModelError

_PLAIN_HEADERS = frozenset(
    {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
)
# The SDK reads this back from the request, to know that the response is wanted unparsed.
_SDK_HEADER = "x-stainless-raw-response"
_ODD_SHAPE = (AttributeError, KeyError, TypeError, ValueError)
CONTEXT_REMEDY = (
    "Raise the server's context (Ollama: OLLAMA_CONTEXT_LENGTH; llama.cpp: --ctx-size; "
    "vLLM: --max-model-len; LM Studio: Context Length), "
    "or use the default method, which sends short prompts."
)


class Endpoint:
    def __init__(self, base_url: str) -> None:
        url = _parse(base_url)
        self.is_openai = url.scheme == "https" and f".{url.host}".endswith(".api.openai.com")
        self.address = str(url.copy_with(userinfo=b"", query=None))
        """The address without anything secret, for messages."""
        self._url = url
        self._key = _key(self.is_openai)
        self._http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=url.host not in ("localhost", "127.0.0.1", "::1"),
            event_hooks={"request": [self._set_headers]},
        )
        self.client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=self.address,
            default_query=dict(url.params),
            http_client=self._http,
            max_retries=0,
            timeout=openai.Timeout(600, connect=10),
        )

    def _set_headers(self, request: httpx2.Request) -> None:
        if not self.is_openai:
            # The SDK adds the organisation, project and custom headers that it finds in the environment.
            for name in set(request.headers) - _PLAIN_HEADERS - {_SDK_HEADER}:
                del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        elif self._url.userinfo:
            next(httpx2.BasicAuth(self._url.username, self._url.password).auth_flow(request))

    def quote(self, text: object) -> str:
        """A server's own words, short and without secrets, for a message."""
        quoted = str(text)
        for secret in filter(None, (self._key, self._url.password, *self._url.params.values())):
            quoted = quoted.replace(secret, "[hidden]")
        return "".join(filter(str.isprintable, " ".join(quoted.split())))[:300].rstrip(".")

    def unreachable(self, error: Exception) -> ModelError:
        cause = self.quote(error.__cause__ or error)
        return ModelError(
            f"Can't get an answer from the server at {self.address} ({cause}). "
            "Check that it is running, and the address."
        )

    def refused(self, response: httpx2.Response, reason: str) -> ModelError:
        status = response.status_code
        if status in (401, 403):
            remedy = f"Set OUTWRIGHT_API_KEY to a {'valid ' if self._key else ''}key for it."
        elif response.is_redirect:
            target = self.quote(response.headers.get("location"))
            remedy = f"Redirects are not followed. If you trust {target}, name it in --base-url."
        elif status == 429:
            remedy = "It stayed busy. Run again later."
        elif status == 404:
            remedy = "Check --model, and --base-url, which usually ends in /v1."
        else:
            remedy = "See the server's log."
        reason = self.quote(reason) or response.reason_phrase
        return ModelError(f"The server at {self.address} answered {status}: {reason}. {remedy}")

    def only_model(self) -> str:
        try:
            response = self._get(f"{self._url.path}/models")
        except httpx2.HTTPError as error:
            raise self.unreachable(error) from None
        if not response.is_success:
            raise self.refused(response, "it did not list its models")
        names = []
        with suppress(*_ODD_SHAPE):
            names = sorted(self.quote(model["id"]) for model in response.json()["data"])
        if len(names) == 1:
            return str(response.json()["data"][0]["id"])
        listed = f"{len(names)} models: {', '.join(names[:40])}" if names else "no models"
        more = " and more" if len(names) > 40 else ""
        raise InputError(f"The server at {self.address} lists {listed}{more}. Name one with --model.")

    def find_context(self, model: str) -> int | None:
        """The context that `model` is loaded with, which is often less than it was trained for."""
        root = self._url.path.removesuffix("/v1")
        places = {
            f"{self._url.path}/models": _vllm_context,
            f"{root}/props": _llama_cpp_context,
            f"{root}/api/ps": _ollama_context,
            f"{root}/api/v1/models": _lm_studio_context,
        }
        for path, read in () if self.is_openai else places.items():
            try:
                context = read(self._get(path).raise_for_status().json(), model)
            except (httpx2.HTTPStatusError, *_ODD_SHAPE):
                continue
            except httpx2.HTTPError:
                break
            if isinstance(context, int) and context > 0:
                return context
        return None

    def _get(self, path: str) -> httpx2.Response:
        return self._http.get(self._url.copy_with(path=path, userinfo=b""), timeout=10)


def _parse(base_url: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(base_url.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536:
            path = url.path.rstrip("/").removesuffix("/chat/completions")
            return url.copy_with(path=path or "/v1", fragment=None)
    raise InputError("The server's address must be a URL, such as http://localhost:11434/v1.")


def _key(is_openai: bool) -> str:
    for name in ("OUTWRIGHT_API_KEY", "OPENAI_API_KEY") if is_openai else ("OUTWRIGHT_API_KEY",):
        if key := os.environ.get(name, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{name} holds characters that no key has. Paste the key again.")
            return key
    return ""


def _vllm_context(listing: Any, model: str) -> Any:
    models = {entry["id"]: entry for entry in listing["data"]}
    # A LoRA entry has no length of its own.
    return models[model].get("max_model_len") or models[models[model]["parent"]]["max_model_len"]


def _llama_cpp_context(properties: Any, model: str) -> Any:
    return properties["default_generation_settings"]["n_ctx"]


def _ollama_context(running: Any, model: str) -> Any:
    return min(
        entry["context_length"] for entry in running["models"] if entry["name"] in (model, f"{model}:latest")
    )


def _lm_studio_context(listing: Any, model: str) -> Any:
    return min(
        instance["config"]["context_length"]
        for entry in listing["models"]
        for instance in entry.get("loaded_instances", ())
        if model in (entry.get("key"), instance.get("id"))
    )
