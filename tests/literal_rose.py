"""Equations 2 to 10 of RoSE as the paper writes them: dense, one row at a time, with no thought for speed.

This is the oracle for the fast model. It shares that model's weights and none of its code.
"""

import itertools
import math

import torch
import torch.nn.functional as F


def priors(records, nodes):
    events = [(doc, event) for doc, record in enumerate(records) for event in record["events"]]
    arguments = {
        (doc, number, (event["type"], item["role"]), item["start"], item["end"])
        for number, (doc, event) in enumerate(events)
        for item in event["arguments"]
    }
    result = torch.zeros(2, len(nodes), len(nodes), dtype=torch.float64)
    for (i, one), (j, other) in itertools.product(enumerate(nodes), repeat=2):
        ours, theirs = ([a for a in arguments if a[2] == node] for node in (one, other))
        if ours:
            result[0, i, j] = len({a[1] for a in ours} & {b[1] for b in theirs}) / len({a[1] for a in ours})  # eq. 2
            shared = [a for a in ours if any(a[0] == b[0] and a[1] != b[1] and a[3:] == b[3:] for b in theirs)]
            result[1, i, j] = len(shared) / len(ours)  # eq. 3
    return result


def forward(model, row, prior):
    """Return the start logits, the end logits, the loss and each layer's attention, for one unpadded row."""
    config = model.config
    weights = {name.removeprefix("backbone."): weight for name, weight in model.named_parameters()}
    length, heads = len(row["input_ids"]), config.num_attention_heads
    size, epsilon = config.hidden_size // heads, config.backbone["layer_norm_eps"]

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(name, x):
        return F.layer_norm(x, x.shape[-1:], weights[f"{name}.weight"], weights[f"{name}.bias"], epsilon)

    def attend(name, x, memory, graph=None, number=None):
        outputs, matrices = [], []
        for head in range(heads):
            q, k, v = (
                linear(f"{name}.{part}", source)[:, head * size : (head + 1) * size]
                for part, source in (("query", x), ("key", memory), ("value", memory))
            )
            scores = q @ k.T / math.sqrt(size)  # eq. 5, semantic
            for channel in range(2) if graph is not None else ():
                w = weights[f"attention.{number}.structure.weight"][channel, head]
                scores = scores + q @ w @ k.T / math.sqrt(size) * graph[channel]  # eq. 5, structural, and eq. 6
            matrices.append(scores.softmax(-1))
            outputs.append(matrices[-1] @ v)
        return torch.cat(outputs, -1), torch.stack(matrices)

    tokens = []
    for at, token in enumerate(row["input_ids"]):
        table, index = ("prompt", row["prompt_ids"][at]) if row["prompt_ids"][at] else ("word", token)
        vector = weights[f"embeddings.{table}_embeddings.weight"][index]
        for kind in "slot", "event":
            if getattr(config, f"{kind}_embeddings") and (rank := row[f"{kind}_ranks"][at]):
                vector = vector + weights[f"embeddings.{kind}_embeddings.weight"][rank]
        position = weights["embeddings.position_embeddings.weight"][row["position_ids"][at] + config.position_offset]
        tokens.append(vector + position + weights["embeddings.token_type_embeddings.weight"][0])
    hidden = norm("embeddings.LayerNorm", torch.stack(tokens))

    slots = list(zip(row["slot_positions"], row["slot_events"], row["slot_nodes"], strict=True))
    p = torch.zeros(2, length, length, dtype=torch.float64)
    for at, event, node in slots if config.use_prior else ():
        trigger = row["trigger_positions"][event]
        p[0, at, trigger] = p[0, trigger, at] = 1
        for other_at, other_event, other_node in slots:
            channel = int(event != other_event)
            if (config.use_intra_prior, config.use_inter_prior)[channel]:
                p[channel, at, other_at] = prior[channel, node, other_node]
    graph = p if config.use_roge else None
    if config.use_roge and config.use_caf:
        projected = hidden @ weights["graph.gat_projection"].T
        pairs = torch.cat([projected[:, None].expand(-1, length, -1), projected[None].expand(length, -1, -1)], -1)
        scores = F.leaky_relu(pairs @ weights["graph.gat_vectors"].flatten(), 0.2)
        kept = torch.zeros_like(scores, dtype=torch.bool).scatter(1, scores.topk(config.graph_top_k).indices, True)
        gamma = weights["graph.gamma_logit"].sigmoid()
        graph = (1 - gamma) * scores.masked_fill(~kept, -math.inf).softmax(-1) + gamma * p  # eq. 4

    attentions, encoder_layers, encoded = [], config.num_hidden_layers * 17 // 24, None
    for number in range(config.num_hidden_layers):  # eq. 7
        name, in_encoder = f"encoder.layer.{number}", number < encoder_layers
        context, attention = attend(f"{name}.attention.self", hidden, hidden, graph if in_encoder else None, number)
        attentions.append(attention)
        hidden = norm(f"{name}.attention.output.LayerNorm", hidden + linear(f"{name}.attention.output.dense", context))
        if config.cross_attention and not in_encoder:
            context, _ = attend(f"cross_attention.{number}", hidden, encoded)
            hidden = hidden + context @ weights[f"cross_attention.{number}.output_weight"].T
        update = linear(f"{name}.output.dense", F.gelu(linear(f"{name}.intermediate.dense", hidden)))
        hidden = norm(f"{name}.output.LayerNorm", hidden + update)
        encoded = hidden if in_encoder else encoded

    starts, ends, attention = [], [], attentions[encoder_layers - 1].mean(0)
    for at, event, _ in slots:
        state, trigger = hidden[at], row["trigger_positions"][event]
        if config.use_roif:
            product = attention[trigger] * attention[at]
            context = encoded.T @ (product / product.sum())  # eq. 8
            gate = (linear("fusion.slot_gate", state) + linear("fusion.context_gate", context)).sigmoid()
            state = gate * state + (1 - gate) * context  # eq. 9
        if config.tie_prompts:
            state = state + linear("selector.trigger", hidden[trigger])
        starts.append(hidden[row["word_starts"]] @ (state * weights["selector.start"]))  # eq. 10
        ends.append(hidden[row["word_ends"]] @ (state * weights["selector.end"]))

    def cost(slot, gold):
        first, last = row["labels"][gold]
        return -(starts[slot].log_softmax(0)[first] + ends[slot].log_softmax(0)[last]) / 2

    loss = 0
    for role in {slot[1:] for slot in slots}:  # the best of every way to hand a role's spans to its slots
        own = [index for index, slot in enumerate(slots) if slot[1:] == role]
        loss = loss + min(sum(map(cost, own, order, strict=True)) for order in itertools.permutations(own))
    return torch.stack(starts), torch.stack(ends), loss, attentions
