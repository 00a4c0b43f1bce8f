"""all-MiniLM-L6-v2. As a program, it prints a port and answers OpenAI's /v1/embeddings there."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' weights, unquantised, as ONNX
MOST_TOKENS = 256


def unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


class MiniLM:
    def __init__(self) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.model = onnxruntime.InferenceSession(
            hf_hub_download(REPOSITORY, "onnx/model.onnx"), options, ["CPUExecutionProvider"]
        )
        tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MOST_TOKENS)
        self.tokenizer = tokenizer.compile()

    def embed(self, text: str) -> np.ndarray:
        """The mean over its tokens, as the model was trained."""
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return unit(self.model.run(None, inputs)[0][0].mean(axis=0))


def serve(model: MiniLM) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            data = [
                {"index": index, "embedding": model.embed(text).tolist()}
                for index, text in enumerate(texts)
            ]
            body = json.dumps({"data": data}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()


if __name__ == "__main__":
    serve(MiniLM())
