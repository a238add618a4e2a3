"""Small model-written corpora in the field's layouts."""

import json
import zipfile


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content), encoding="utf-8")
    return path


def write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return path


def woz_dialogue(**semi):
    """One exchange of MultiWOZ's data.json, whose goal is a hotel and a taxi."""
    metadata = {"hotel": {"semi": semi, "book": {"booked": [{"name": "x"}], "people": "2", "day": ""}}}
    return {
        "goal": {"hotel": {"info": {}}, "taxi": {"info": {}}, "train": {}, "message": ["m"], "topic": {"t": False}},
        "log": [{"text": "A room for 2, please.", "metadata": {}}, {"text": "Done.", "metadata": metadata}],
    }


def woz_members(top="MultiWOZ_2.1", lists="txt", area="north"):
    return {
        f"{top}/data.json": {f"{name}.json": woz_dialogue(area=area) for name in "ABC"},
        f"{top}/valListFile.{lists}": "B.json\r\n",
        f"{top}/testListFile.{lists}": "C.json\n",
        f"{top}/ontology.json": {"hotel-area": ["north"]},
    }


def sgd_dialogue(name, *states):
    """Each state is the frames of one user turn: from service to its slot values."""
    turns = []
    for number, state in enumerate(states):
        frames = [{"service": service, "state": {"slot_values": values}} for service, values in state.items()]
        turns.append({"speaker": "USER", "utterance": f"Request {number}.", "frames": frames})
        turns.append({"speaker": "SYSTEM", "utterance": f"Reply {number}.", "frames": []})
    return {"dialogue_id": name, "services": list({s: 0 for state in states for s in state}), "turns": turns}


def sgd_service(name, slot, values=()):
    """A service with one slot to track and one that is only a result."""
    slots = [
        {"name": slot, "description": f"the {slot}", "is_categorical": bool(values), "possible_values": list(values)},
        {"name": "phone", "description": "a result", "is_categorical": False, "possible_values": []},
    ]
    return {"service_name": name, "slots": slots, "intents": [{"required_slots": [slot], "optional_slots": {}}]}


def sgd_members():
    both = sgd_dialogue("1_0", {"Boats_1": {"size": ["small"]}}, {"Tents_1": {"site": ["Elm Field"]}})
    return {
        "train/schema.json": [sgd_service("Boats_1", "size", ["small", "large"]), sgd_service("Tents_1", "site")],
        "train/dialogues_001.json": [both],
        "train/dialogues_002.json": [sgd_dialogue("2_0", {"Boats_1": {"size": ["large"]}})],
        "dev/schema.json": [sgd_service("Boats_1", "size", ["small", "huge"])],
        "dev/dialogues_001.json": [sgd_dialogue("1_0", {"Boats_1": {"size": ["huge"]}})],
    }


def write_tree(folder, members):
    for name, content in members.items():
        path = write_json(folder / name, content)
        if isinstance(content, str):
            path.write_bytes(content.encode())
    return folder
